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
