// Copies of rows with gaps between them: the 2D, Param2D and 3D calls.
#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

hip_Memcpy2D parameters_2d(const Copy& c) {
  using Type = decltype(hip_Memcpy2D::srcMemoryType);
#ifdef __HIP_PLATFORM_NVIDIA__
  constexpr auto host = static_cast<Type>(CU_MEMORYTYPE_HOST);
  constexpr auto device = static_cast<Type>(CU_MEMORYTYPE_DEVICE);
#else
  constexpr Type host = hipMemoryTypeHost;
  constexpr Type device = hipMemoryTypeDevice;
#endif
  hip_Memcpy2D p{};
  p.srcMemoryType = c.kind == hipMemcpyHostToDevice ? host : device;
  p.dstMemoryType = c.kind == hipMemcpyDeviceToHost ? host : device;
  if (p.srcMemoryType == host) {
    p.srcHost = c.from;
  } else {
    p.srcDevice = device_address(c.from);
  }
  if (p.dstMemoryType == host) {
    p.dstHost = c.to;
  } else {
    p.dstDevice = device_address(c.to);
  }
  p.srcPitch = p.dstPitch = c.shape.pitch;
  p.WidthInBytes = c.shape.width;
  p.Height = c.shape.rows;
  return p;
}

/// The same rows, as a stack of slices.
hipMemcpy3DParms parameters_3d(const Copy& c) {
  constexpr std::size_t slices = 8;
  const std::size_t height = c.shape.rows / slices;
  hipMemcpy3DParms p{};
  p.srcPtr = make_hipPitchedPtr(c.from, c.shape.pitch, c.shape.width, height);
  p.dstPtr = make_hipPitchedPtr(c.to, c.shape.pitch, c.shape.width, height);
  p.extent = make_hipExtent(c.shape.width, height, slices);
  p.kind = c.kind;
  return p;
}

constexpr Call copy_2d{
    "2d", Waits::mostly, [](const Copy& c) {
      HIP_CHECK(hipMemcpy2D(c.to, c.shape.pitch, c.from, c.shape.pitch, c.shape.width, c.shape.rows, c.kind));
    }};
constexpr Call copy_2d_async{"2d_async", Waits::never, [](const Copy& c) {
                               HIP_CHECK(hipMemcpy2DAsync(c.to, c.shape.pitch, c.from, c.shape.pitch,
                                                          c.shape.width, c.shape.rows, c.kind, c.stream));
                             }};

constexpr std::array other_calls{
    Call{"param2d", Waits::mostly,
         [](const Copy& c) {
           const auto parameters = parameters_2d(c);
           HIP_CHECK(hipMemcpyParam2D(&parameters));
         }},
    Call{"param2d_async", Waits::never,
         [](const Copy& c) {
           const auto parameters = parameters_2d(c);
           HIP_CHECK(hipMemcpyParam2DAsync(&parameters, c.stream));
         }},
    Call{"3d", Waits::mostly,
         [](const Copy& c) {
           const auto parameters = parameters_3d(c);
           HIP_CHECK(hipMemcpy3D(&parameters));
         }},
    Call{"3d_async", Waits::never,
         [](const Copy& c) {
           const auto parameters = parameters_3d(c);
           HIP_CHECK(hipMemcpy3DAsync(&parameters, c.stream));
         }},
};

constexpr std::size_t rows = 128;
constexpr Shape aligned{1024, rows, 1536};
constexpr Shape odd_pitch{1024, rows, 1027};
constexpr Shape one_byte_wide{1, rows, 512};

void add_shape(Catalogue& catalogue, const Route& route, const Call& call, const Shape& shape, Suite suite) {
  add(catalogue, {route, call, Until::complete, shape},
      fmt::format("width:{}/pitch:{}", shape.width, shape.pitch),
      {"128 rows through hipMemcpy2D, hipMemcpyParam2D or hipMemcpy3D (as 8 slices), or their asynchronous "
       "forms, until the copy has ended.",
       suite});
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Shape& shape : {aligned, odd_pitch, one_byte_wide}) {
    for (const Route& route : direct_routes) {
      add_shape(catalogue, route, copy_2d, shape,
                standard_if(shape.pitch == aligned.pitch && route.from == Memory::pinned));
      add_shape(catalogue, route, copy_2d_async, shape,
                standard_if(route.from == Memory::pinned ? shape.pitch == odd_pitch.pitch
                                                         : shape.pitch == aligned.pitch));
    }
    for (const Route& route : pageable_routes) {
      add_shape(catalogue, route, copy_2d, shape,
                standard_if(shape.width == 1 && route.from == Memory::pageable));
    }
  }
  for (const Route& route : {upload(Memory::pinned), download(Memory::pinned)}) {
    constexpr Shape column{1, 512, 513};
    add(catalogue, {route, copy_2d_async, Until::complete, column},
        fmt::format("width:{}/pitch:{}/rows:{}", column.width, column.pitch, column.rows),
        {"A long column with an odd pitch through hipMemcpy2DAsync, which AMD's runtime may copy row by row.",
         standard_if(route.from == Memory::pinned)});
  }
  for (const Call& call : other_calls) {
    for (const Route& route : direct_routes) {
      add_shape(catalogue, route, call, aligned,
                standard_if(call.waits == Waits::never && route.from == Memory::pinned));
    }
  }
});

}  // namespace
}  // namespace hipgauge::copies
