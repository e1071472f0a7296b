# A tag such as v1.2.3 publishes a release. A manual run does everything but publish.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  notices:
    name: Gather the crates' licences
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Gather
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          mkdir notices
          for target in {x86_64,aarch64}-{unknown-linux-gnu,apple-darwin} x86_64-pc-windows-msvc; do
            .ci/notices "$target" >"notices/$target"
          done

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: notices
          path: notices
          if-no-files-found: error

  # No cache is used, since other workflows could write to it.
  build:
    name: Build ${{ matrix.target }}
    needs: notices
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, program: skillvet }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, program: skillvet }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, program: skillvet }
          - { target: aarch64-apple-darwin, runner: macos-15, program: skillvet }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, program: skillvet.exe }
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/dist/${{ matrix.program }}
      # Otherwise the program needs the Visual C++ runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Check the tag against Cargo.toml
        if: github.event_name == 'push'
        run: |
          . action/source.sh
          if [[ $GITHUB_REF_NAME != "$(release_tag)" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml says $(release_tag)."
            exit 1
          fi

      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: notices
          path: target/notices

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component llvm-tools --target "$TARGET" --no-self-update

      - name: Build the program and its wheel
        run: |
          if [[ $RUNNER_OS == Linux ]]; then
            .ci/pgo "$TARGET" "target/notices/$TARGET" target/staged/wheel
          else
            .ci/wheel . "target/notices/$TARGET" target/staged/wheel --profile dist --target "$TARGET"
          fi
          cp "target/notices/$TARGET" target/staged/THIRD-PARTY-NOTICES.txt

      - name: Try the program
        run: .ci/smoke "$PROGRAM"

      - name: Add the manual pages and completions
        run: .ci/stage "$PROGRAM" target/staged

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: target/staged
          if-no-files-found: error

  # It compiles nothing, so no crate's build script runs beside the token.
  publish:
    name: Pack and publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # To create the release.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: "*-*-*"
          path: ${{ runner.temp }}/programs

      - name: Pack
        run: |
          .ci/pack "$RUNNER_TEMP/programs" "$RUNNER_TEMP/release"
          cat "$RUNNER_TEMP/release/SHA256SUMS"

      - name: Publish
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$RUNNER_TEMP"/release/*
