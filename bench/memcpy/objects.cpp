// Copies to and from things that have no plain address: symbols and arrays.
#include "kernels/kernels.hpp"
#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

void copy_symbol(const Variant& variant, HostView host, hipStream_t stream) {
  const void* symbol = kernels::buffer_symbol();
  const std::size_t bytes = variant.shape.bytes();
  const hipMemcpyKind kind = variant.route.kind();
  const bool async = variant.call.waits == Waits::never;
  if (kind == hipMemcpyHostToDevice) {
    async ? HIP_CHECK(hipMemcpyToSymbolAsync(symbol, host.data, bytes, 0, kind, stream))
          : HIP_CHECK(hipMemcpyToSymbol(symbol, host.data, bytes, 0, kind));
  } else {
    async ? HIP_CHECK(hipMemcpyFromSymbolAsync(host.data, symbol, bytes, 0, kind, stream))
          : HIP_CHECK(hipMemcpyFromSymbol(host.data, symbol, bytes, 0, kind));
  }
}

void measure_symbol(Bench& bench, const Variant& variant) {
  void* symbol = nullptr;
  HIP_CHECK(hipGetSymbolAddress(&symbol, kernels::buffer_symbol()));
  const HostView host = bench.device().scratch().host(Memory::pinned, variant.shape.bytes());
  View to = DeviceView{static_cast<std::byte*>(symbol)};
  View from = host;
  if (variant.route.from == Memory::device) {
    std::swap(to, from);
  }
  bench.verify_copies(to, from, variant.shape, [&] {
    time(bench, variant, [&](hipStream_t stream) { copy_symbol(variant, host, stream); });
  });
}

Array make_array(const Device& device, const Shape& shape) {
#if HIPGAUGE_HAS_AMD_EXTENSIONS
  device.require(hipDeviceAttributeImageSupport, "arrays");
#else
  static_cast<void>(device);
#endif
  const hipChannelFormatDesc one_byte = hipCreateChannelDesc(8, 0, 0, 0, hipChannelFormatKindUnsigned);
  Array array;
  HIP_CHECK(hipMallocArray(array.out(), &one_byte, shape.width, shape.rows, hipArrayDefault));
  return array;
}

/// With no stream, the synchronous call.
void to_array(const Array& array, HostView from, const Shape& s, hipStream_t stream = nullptr) {
  stream != nullptr ? HIP_CHECK(hipMemcpy2DToArrayAsync(array.get(), 0, 0, from.data, s.pitch, s.width,
                                                        s.rows, hipMemcpyHostToDevice, stream))
                    : HIP_CHECK(hipMemcpy2DToArray(array.get(), 0, 0, from.data, s.pitch, s.width, s.rows,
                                                   hipMemcpyHostToDevice));
}

void from_array(HostView to, const Array& array, const Shape& s, hipStream_t stream = nullptr) {
  stream != nullptr ? HIP_CHECK(hipMemcpy2DFromArrayAsync(to.data, s.pitch, array.get(), 0, 0, s.width,
                                                          s.rows, hipMemcpyDeviceToHost, stream))
                    : HIP_CHECK(hipMemcpy2DFromArray(to.data, s.pitch, array.get(), 0, 0, s.width, s.rows,
                                                     hipMemcpyDeviceToHost));
}

/// The bytes go in and come out again. One of the two legs is timed, and the result of both is verified.
void measure_array(Bench& bench, const Variant& variant) {
  const Shape& shape = variant.shape;
  const Array array = make_array(bench.device(), shape);
  const HostView source = bench.device().scratch().host(Memory::pinned, shape.extent(), Slot::first);
  const HostView result = bench.device().scratch().host(Memory::pinned, shape.extent(), Slot::second);
  bench.verify_copies(result, source, shape, [&] {
    if (variant.route.to == Memory::device) {
      to_array(array, result, shape);  // poisons it
      time(bench, variant, [&](hipStream_t stream) { to_array(array, source, shape, stream); });
      from_array(result, array, shape);
    } else {
      to_array(array, source, shape);
      time(bench, variant, [&](hipStream_t stream) { from_array(result, array, shape, stream); });
    }
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const Route& route : {upload(Memory::pinned), download(Memory::pinned)}) {
    for (const Call& call :
         {Call{"symbol", Waits::mostly, nullptr}, Call{"symbol_async", Waits::never, nullptr}}) {
      for (const std::size_t bytes : {std::size_t{8}, 64 * KiB, kernels::symbol_bytes}) {
        const Variant variant{route, call, Until::complete, Shape::linear(bytes)};
        catalogue.add(name(variant, bytes_axis(bytes)),
                      {"hipMemcpyToSymbol and hipMemcpyFromSymbol, or their asynchronous forms, until the "
                       "copy has ended.",
                       standard_if(bytes == 8 && call.waits == Waits::mostly)},
                      [variant](Bench& bench) { measure_symbol(bench, variant); });
      }
    }
    for (const Call& call :
         {Call{"array", Waits::mostly, nullptr}, Call{"array_async", Waits::never, nullptr}}) {
      const Variant variant{route, call, Until::complete, {KiB, 128, KiB}};
      catalogue.add(name(variant, bytes_axis(variant.shape.bytes())),
                    {"hipMemcpy2DToArray and hipMemcpy2DFromArray, or their asynchronous forms, until the "
                     "copy has ended. Skipped on GPUs without images.",
                     standard_if(call.waits == Waits::never)},
                    [variant](Bench& bench) { measure_array(bench, variant); });
    }
  }
});

}  // namespace
}  // namespace hipgauge::copies
