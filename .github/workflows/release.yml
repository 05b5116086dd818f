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
        run: |
          curl --fail --location --output dalamud.zip https://goatcorp.github.io/dalamud-distrib/latest.zip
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
