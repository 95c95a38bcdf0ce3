# shellcheck shell=bash
# What the scripts beside this one share, for a repository that builds the runtime (libamdhip64). It sets:
#   HIPGAUGE_BUILD   a shell command that builds it, run at the top of a checkout. Keep the symbols, as
#                    CMAKE_BUILD_TYPE=RelWithDebInfo does, or reports cannot name functions and lines.
#   HIPGAUGE_LIBDIR  the folder in which that leaves the libraries, relative to the checkout

scratch=          # a temporary folder, removed at the end
unwritten_report= # a report that is still the last job's. If the script ends now, it gets the cause instead.
cause="the job was stopped before it measured"

finish() {
    [ -z "$scratch" ] || rm -rf "$scratch"
    # Not `rm`, which would lose a history that was given as the report by mistake.
    [ -z "$unwritten_report" ] || hipgauge fail "$cause" --output "$unwritten_report" 2>/dev/null
}
trap finish EXIT

# fail CAUSE [EXIT_CODE]
fail() {
    cause=$1
    echo "error: $cause" >&2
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

# link_builds OLD_NAME OLD NEW_NAME NEW: `ab --builds` names each side after its folder, so give them ones in $scratch.
link_builds() {
    ln -s "$2" "$scratch/$1" && ln -s "$4" "$scratch/$3"
}
