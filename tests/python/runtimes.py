"""A runtime to build: the simulated one, behind a library that sets its delay."""

from support import sim_bench

BUILD = (
    "mkdir -p build/lib && cp real.so build/lib/libreal.so && c++ -shared -fPIC delay.cpp -o "
    "build/lib/libhipgauge-sim.so -Wl,--no-as-needed build/lib/libreal.so -Wl,-rpath,'$ORIGIN'"
)


def write_sources(folder, delay, call="hipEventRecord"):
    """With no delay, they do not compile."""
    library = (sim_bench().parent / "libhipgauge-sim.so").read_bytes()
    # Another name of the same length, or the loader would take the two for one.
    (folder / "real.so").write_bytes(library.replace(b"libhipgauge-sim.so\0", b"libreal.so".ljust(19, b"\0")))
    (folder / "delay.cpp").write_text(
        'extern "C" int setenv(const char*, const char*, int);\n'
        f'const int done = setenv("HIPGAUGE_SIM_DELAY", "{call}:{delay}", 1);\n'
        if delay
        else "this does not compile"
    )
