# shellcheck shell=bash
# What the scripts beside this one share, for a repository that builds the runtime (libamdhip64). It sets:
#   HIPGAUGE_BUILD   a shell command that builds it, run at the top of a checkout
#   HIPGAUGE_LIBDIR  the folder in which that leaves the libraries, relative to the checkout

fail() {
    echo "error: $1" >&2
    exit "${2:-2}"
}

# require_runtime_settings EXIT_CODE
# An absolute folder would be shared by two checkouts, and the second build would be compared with itself.
require_runtime_settings() {
    [ -n "${HIPGAUGE_BUILD:-}" ] || fail "set HIPGAUGE_BUILD to the command that builds the runtime" "$1"
    case /${HIPGAUGE_LIBDIR:-}/ in
    //* | */../*) fail "set HIPGAUGE_LIBDIR to the libraries' folder inside the checkout, such as build/lib" "$1" ;;
    esac
}

# check_out COMMIT FOLDER: a clone, since builds ask git for their version. It leaves the repository alone.
check_out() {
    git clone --quiet --shared --no-checkout "$(git rev-parse --show-toplevel)" "$2" &&
        git -C "$2" checkout --quiet --detach "$1"
}

# build_runtime CHECKOUT: prints the folder of its libraries.
build_runtime() {
    (cd "$1" && bash -eo pipefail -c "$HIPGAUGE_BUILD" >&2 && cd "./$HIPGAUGE_LIBDIR" && pwd)
}

# compare_builds SCRATCH OLD_NAME OLD NEW_NAME NEW [option of ab]...
# --builds checks that each side loaded its own library. A change that leaves it as it was is no mistake here.
compare_builds() {
    ln -s "$3" "$1/$2" && ln -s "$5" "$1/$4" || return 2
    hipgauge ab --builds "$1/$2" "$1/$4" -o "$1/runs" --allow-same "${@:6}"
}
