# A tag vX.Y.Z publishes the host for each platform, the plugin, and the repo.json that players add to Dalamud.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      matrix:
        os: [windows-latest, ubuntu-22.04, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update && rustup default stable
      - name: Check that the tag is the version, since repo.json links to it
        run: test "v$(cargo pkgid --locked --package xivmcp | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: scripts/package

      - if: runner.os == 'Windows'
        uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 10.0.x
      - if: runner.os == 'Windows'
        name: Package the plugin
        env:
          DALAMUD_HOME: ${{ runner.temp }}/dalamud
          # 15.0.3.1. Change it together with the SDK's version in host/dalamud/XivMcp.csproj.
          DALAMUD_URL: https://raw.githubusercontent.com/goatcorp/dalamud-distrib/28f9bb6a16ba37c0e03a587b48a3f72cee18fbe7/latest.zip
        run: |
          curl --fail --location --output dalamud.zip "$DALAMUD_URL"
          7z x dalamud.zip "-o$DALAMUD_HOME"
          scripts/package plugin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" target/release/xivmcp.exe

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
