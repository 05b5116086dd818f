# shellcheck shell=bash
# Building for Windows on Linux, and running the result under Wine. Source it after lib.sh.
#
# A standard library that rustup installed is used as it is. Otherwise one comes from conda-forge.

RUST_VERSION=$(rustc --version | cut -d' ' -f2)
MINGW=x86_64-w64-mingw32

# windows_cargo SUBCOMMAND ARGUMENT…: cargo, for the target of the last `need_windows_*`.
windows_cargo() {
  cargo "$1" --locked --target "$WINDOWS_TARGET" "${WINDOWS_CONFIG[@]}" "${@:2}"
}

# need_windows_msvc: enough to check code, but not to link it.
need_windows_msvc() {
  choose_target x86_64-pc-windows-msvc && return
  CONDA_OVERRIDE_WIN=10 need_conda windows-msvc --platform win-64 --no-deps \
    "rust-std-$WINDOWS_TARGET=$RUST_VERSION"
  use_sysroot "$TOOLS/windows-msvc/Library"
}

# need_windows_gnu: enough to build programs.
need_windows_gnu() {
  need_command $MINGW-gcc gcc-mingw-w64-x86-64-win32
  choose_target x86_64-pc-windows-gnu && return
  need_conda rust-src --no-deps "rust-src=$RUST_VERSION"
  once "$TOOLS/windows-gnu/.installed" "$RUST_VERSION" build_std "$TOOLS/windows-gnu"
  use_sysroot "$TOOLS/windows-gnu"
}

# choose_target TARGET: succeeds if the toolchain has that target's standard library already.
choose_target() {
  WINDOWS_TARGET=$1
  WINDOWS_CONFIG=()
  [[ -d $(rustc --print target-libdir --target "$1") ]]
}

use_sysroot() {
  local flags
  for flags in rustflags rustdocflags; do
    WINDOWS_CONFIG+=(--config "target.$WINDOWS_TARGET.$flags = ['--sysroot', '$1']")
  done
}

# conda-forge has this target's standard library only as source.
build_std() (
  local library=$TOOLS/rust-src/lib/rustlib/src/rust/library
  local built=$1/build-$RUST_VERSION lib=$1/lib/rustlib/$WINDOWS_TARGET/lib object
  export RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked
  cargo build --quiet --locked --release --target "$WINDOWS_TARGET" --target-dir "$built" \
    --manifest-path "$library/sysroot/Cargo.toml" --features backtrace,panic-unwind || exit
  rm -rf "$lib" && mkdir -p "$lib" || exit
  cp "$built/$WINDOWS_TARGET"/release/deps/*.{rlib,rmeta} "$lib" || exit
  for object in rsbegin rsend; do
    rustc --target "$WINDOWS_TARGET" --emit obj -O -o "$lib/$object.o" \
      "$library/rtstartup/$object.rs" || exit
  done
)

# need_wine: a Wine prefix of our own, exported as WINEPREFIX.
need_wine() {
  need_command wine wine wine64
  export WINEPREFIX=$TOOLS/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
  once "$WINEPREFIX/.installed" "$(wine --version 2>/dev/null)" create_wine_prefix
}

# Rust's standard library imports ProcessPrng, which Wine 8 lacks.
create_wine_prefix() {
  local dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  wineboot --init || return
  [[ -f $dll ]] || $MINGW-gcc -shared -o "$dll" -x c - -ladvapi32 <<'END'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
  return RtlGenRandom(data, (ULONG)size);
}
END
}
