# shellcheck shell=bash
# The .NET SDK, for the scripts that need it. Source it after lib.sh.

export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 MSBUILDDISABLENODEREUSE=1

# need_dotnet: the SDK of .NET 10.
need_dotnet() {
  has dotnet && [[ $(dotnet --version) == 10.* ]] && return
  need_conda dotnet 'dotnet-sdk=10'
  export DOTNET_ROOT=$TOOLS/dotnet/lib/dotnet DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
  PATH=$DOTNET_ROOT:$PATH
}

# dotnet_build PROJECT OPTION…: leaves no build server running.
dotnet_build() {
  need_dotnet
  dotnet build "$@" --configuration Release --disable-build-servers --verbosity quiet --tl:off -maxcpucount:1 >&2
}

# need_imgui LIBRARY COMPILER OPTION…: Dear ImGui and its fonts, for the stand-in for Dalamud.
need_imgui() {
  local version=0.12.0 harness=tests/dotnet/StandIn/Native/harness.cpp
  export XIVMCP_CIMGUI=$TOOLS/imgui/$1 XIVMCP_FONTS=${XIVMCP_FONTS:-/usr/share/fonts/truetype/noto}
  once "$XIVMCP_CIMGUI.built" "$version $(cksum <$harness)" build_imgui $version "${@:2}" $harness
  [[ -f $XIVMCP_FONTS/NotoSansMath-Regular.ttf ]] || need_apt fonts-noto-core
}

# The imgui-sys crate carries the sources of Dear ImGui and its C interface.
build_imgui() {
  local folder=$TOOLS/imgui
  mkdir -p "$folder"
  cat >"$folder/Cargo.toml" <<TOML
workspace = {}
package = { name = "sources", edition = "2024" }
lib = { path = "Cargo.toml" }
dependencies = { imgui-sys = "=$1" }
TOML
  cargo vendor --quiet --respect-source-config --manifest-path "$folder/Cargo.toml" "$folder/vendor" &&
    "${@:2}" -O1 -w -shared -I "$folder/vendor/imgui-sys/third-party/imgui-docking" -o "$XIVMCP_CIMGUI"
}
