// Copies and fills. All of them are rows of bytes, queued on a stream.
#include <cstring>

#include "runtime.hpp"

struct hipArray {
  size_t pitch;
  std::vector<std::byte> bytes;
};

namespace {

/// Where work goes, and whether the call waits for it.
struct Order {
  hipStream_t stream;
  bool waits;
};

/// As on real devices, a synchronous copy within the device returns before it has ended.
Order blocking(hipMemcpyKind kind) { return {nullptr, kind != hipMemcpyDeviceToDevice}; }
Order queued(hipStream_t stream = nullptr) { return {stream, false}; }

struct Rows {
  const void* start;
  size_t pitch = 0;

  [[nodiscard]] std::byte* row(size_t index) const {
    return static_cast<std::byte*>(const_cast<void*>(start)) + index * pitch;
  }
};

template <class Action>
hipError_t for_each_row(const char* name, Order order, size_t width, size_t height, const Action& action) {
  return sim::call(name, [&] {
    sim::submit(order.stream, {sim::transfer_time(width * height), [=](sim::Time) {
                                 for (size_t row = 0; row < height; ++row) {
                                   action(row);
                                 }
                               }});
    if (order.waits) {
      sim::finish(order.stream);
    }
  });
}

hipError_t copy(const char* name, Order order, Rows to, Rows from, size_t width, size_t height = 1) {
  return for_each_row(name, order, width, height,
                      [=](size_t row) { std::memcpy(to.row(row), from.row(row), width); });
}

hipError_t copy(const char* name, hipStream_t stream, bool waits, const hip_Memcpy2D& p) {
  const bool to_host = p.dstMemoryType == hipMemoryTypeHost;
  const bool from_host = p.srcMemoryType == hipMemoryTypeHost;
  return copy(name, {stream, waits && (to_host || from_host)},
              {to_host ? p.dstHost : p.dstDevice, p.dstPitch},
              {from_host ? p.srcHost : p.srcDevice, p.srcPitch}, p.WidthInBytes, p.Height);
}

/// Slices lie back to back in every copy that hipgauge makes.
hipError_t copy(const char* name, Order order, const hipMemcpy3DParms& p) {
  if (p.srcPtr.ysize != p.extent.height || p.dstPtr.ysize != p.extent.height) {
    return hipErrorInvalidValue;
  }
  return copy(name, order, {p.dstPtr.ptr, p.dstPtr.pitch}, {p.srcPtr.ptr, p.srcPtr.pitch}, p.extent.width,
              p.extent.height * p.extent.depth);
}

template <class Element>
hipError_t fill(const char* name, Order order, Rows to, Element value, size_t count, size_t height = 1) {
  return for_each_row(name, order, count * sizeof(Element), height, [=](size_t row) {
    std::fill_n(reinterpret_cast<Element*>(to.row(row)), count, value);
  });
}

Rows at(const void* symbol, size_t offset) { return {static_cast<const std::byte*>(symbol) + offset}; }
Rows at(hipArray_t array, size_t x, size_t y) {
  return {&array->bytes.at(y * array->pitch + x), array->pitch};
}
unsigned char low_byte(int value) { return static_cast<unsigned char>(value); }

}  // namespace

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return copy(__func__, blocking(kind), {to}, {from}, bytes);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/,
                          hipStream_t stream) {
  return copy(__func__, queued(stream), {to}, {from}, bytes);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream) {
  return copy(__func__, {stream, blocking(kind).waits}, {to}, {from}, bytes);
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void* from, size_t bytes) {
  return copy(__func__, blocking(hipMemcpyHostToDevice), {to}, {from}, bytes);
}

hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes) {
  return copy(__func__, blocking(hipMemcpyDeviceToHost), {to}, {from}, bytes);
}

hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes) {
  return copy(__func__, blocking(hipMemcpyDeviceToDevice), {to}, {from}, bytes);
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t stream) {
  return copy(__func__, queued(stream), {to}, {from}, bytes);
}

hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return copy(__func__, queued(stream), {to}, {from}, bytes);
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
  return copy(__func__, queued(stream), {to}, {from}, bytes);
}

hipError_t hipMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                              size_t bytes, hipStream_t stream) {
  return copy(__func__, queued(stream), {to}, {from}, bytes);
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             hipMemcpyKind kind) {
  return copy(__func__, blocking(kind), at(symbol, offset), {from}, bytes);
}

hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                               hipMemcpyKind kind) {
  return copy(__func__, blocking(kind), {to}, at(symbol, offset), bytes);
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                  hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy(__func__, queued(stream), at(symbol, offset), {from}, bytes);
}

hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                    hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy(__func__, queued(stream), {to}, at(symbol, offset), bytes);
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
  return copy(__func__, blocking(kind), {to, to_pitch}, {from, from_pitch}, width, height);
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                            size_t height, hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy(__func__, queued(stream), {to, to_pitch}, {from, from_pitch}, width, height);
}

hipError_t hipMemcpyParam2D(const hip_Memcpy2D* parameters) {
  return copy(__func__, nullptr, true, *parameters);
}

hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D* parameters, hipStream_t stream) {
  return copy(__func__, stream, false, *parameters);
}

hipError_t hipMemcpy3D(const hipMemcpy3DParms* parameters) {
  return copy(__func__, blocking(parameters->kind), *parameters);
}

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* parameters, hipStream_t stream) {
  return copy(__func__, queued(stream), *parameters);
}

hipError_t hipMallocArray(hipArray_t* array, const hipChannelFormatDesc* format, size_t width, size_t height,
                          unsigned /*flags*/) {
  const size_t pitch = width * static_cast<size_t>(format->x) / 8;
  return sim::call(__func__, [&] {
    *array = sim::create<hipArray>("array", {pitch, std::vector<std::byte>(pitch * height)});
  });
}

hipError_t hipFreeArray(hipArray_t array) {
  return sim::releasing_call(__func__, [&] {
    sim::finish_all();
    sim::destroy(array, "array");
  });
}

hipError_t hipMemcpy2DToArray(hipArray_t array, size_t x, size_t y, const void* from, size_t pitch,
                              size_t width, size_t height, hipMemcpyKind kind) {
  return copy(__func__, blocking(kind), at(array, x, y), {from, pitch}, width, height);
}

hipError_t hipMemcpy2DToArrayAsync(hipArray_t array, size_t x, size_t y, const void* from, size_t pitch,
                                   size_t width, size_t height, hipMemcpyKind /*kind*/, hipStream_t stream) {
  return copy(__func__, queued(stream), at(array, x, y), {from, pitch}, width, height);
}

hipError_t hipMemcpy2DFromArray(void* to, size_t pitch, hipArray_t array, size_t x, size_t y, size_t width,
                                size_t height, hipMemcpyKind kind) {
  return copy(__func__, blocking(kind), {to, pitch}, at(array, x, y), width, height);
}

hipError_t hipMemcpy2DFromArrayAsync(void* to, size_t pitch, hipArray_t array, size_t x, size_t y,
                                     size_t width, size_t height, hipMemcpyKind /*kind*/,
                                     hipStream_t stream) {
  return copy(__func__, queued(stream), {to, pitch}, at(array, x, y), width, height);
}

hipError_t hipMemset(void* to, int value, size_t bytes) {
  return fill(__func__, queued(), {to}, low_byte(value), bytes);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return fill(__func__, queued(stream), {to}, low_byte(value), bytes);
}

hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count) {
  return fill(__func__, queued(), {to}, value, count);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream) {
  return fill(__func__, queued(stream), {to}, value, count);
}

hipError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count) {
  return fill(__func__, queued(), {to}, value, count);
}

hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream) {
  return fill(__func__, queued(stream), {to}, value, count);
}

hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) {
  return fill(__func__, queued(), {to}, value, count);
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  return fill(__func__, queued(stream), {to}, value, count);
}

hipError_t hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill(__func__, queued(), {to, pitch}, low_byte(value), width, height);
}

hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
  return fill(__func__, queued(stream), {to, pitch}, low_byte(value), width, height);
}

hipError_t hipMemset3D(hipPitchedPtr to, int value, hipExtent extent) {
  return fill(__func__, queued(), {to.ptr, to.pitch}, low_byte(value), extent.width,
              extent.height * extent.depth);
}

hipError_t hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream) {
  return fill(__func__, queued(stream), {to.ptr, to.pitch}, low_byte(value), extent.width,
              extent.height * extent.depth);
}
