# Builds, tests and packs the wheel and the Blender extension for each platform.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux, ${{ matrix.command }}
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, make test-platforms]
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install git, make and CUDA
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git make
          curl -fsSLO https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg -i cuda-keyring_1.1-1_all.deb
          rm cuda-keyring_1.1-1_all.deb
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends \
            cuda-nvcc-13-0 libcublas-dev-13-0 libcusolver-dev-13-0 libcusparse-dev-13-0
          echo /usr/local/cuda-13.0/bin >>"$GITHUB_PATH"
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: ${{ matrix.command }}
      - if: matrix.command == 'make test-platforms'
        uses: actions/upload-artifact@v4
        with:
          name: release
          path: build/release/*
          if-no-files-found: error

  # Runs on a Mac the wheel that was cross-compiled for it.
  macos-release:
    needs: linux
    runs-on: macos-15
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: ${{ runner.temp }}/release
      - name: Install, bake and test the package
        run: |
          cd "$RUNNER_TEMP"
          python -m pip install release/*macosx*.whl pytest
          bonewright bake "$GITHUB_WORKSPACE/examples/skirt_walk.npz" -o "jupe à volants.glb"
          test -s "jupe à volants.glb"
          cp "$GITHUB_WORKSPACE"/tests/python/{test_package,deformers,limbs,meshes}.py .
          python -m pytest test_package.py

  native:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {platform: windows-x64, runner: windows-2022}
          - {platform: macos-arm64, runner: macos-15}
          - {platform: macos-x64, runner: macos-15-intel}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install ninja -r tests/requirements.txt

      - name: Choose MSVC
        if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1
      - name: Install CUDA
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $installer = "$env:RUNNER_TEMP\cuda.exe"
          Invoke-WebRequest -OutFile $installer `
            https://developer.download.nvidia.com/compute/cuda/13.0.0/network_installers/cuda_13.0.0_windows_network.exe
          $parts = 'nvcc', 'crt', 'nvvm', 'nvptxcompiler', 'cudart', 'thrust', 'cublas_dev', 'cusolver_dev', 'cusparse_dev'
          Start-Process -Wait $installer -ArgumentList (@('-s') + ($parts | ForEach-Object { "${_}_13.0" }))
          $cuda = "$env:ProgramFiles\NVIDIA GPU Computing Toolkit\CUDA\v13.0"
          "CUDA_PATH=$cuda", "CC=cl", "CXX=cl" | Add-Content $env:GITHUB_ENV
          "$cuda\bin" | Add-Content $env:GITHUB_PATH

      - name: Build
        shell: pwsh # under bash, Git's `link` would hide MSVC's
        run: cmake --preset release -DBONEWRIGHT_BENCHMARKS=OFF && cmake --build --preset all
      - name: Check that the CUDA module was built
        if: runner.os == 'Windows'
        run: test -f build/bin/bonewright_cuda.dll
      - name: Test
        run: |
          ctest --preset release
          python -m pytest -m "not full" tests/python/test_{accuracy,correctives,hard_input,options,package,properties,thresholds}.py
      - name: Pack, install and bake
        run: |
          python scripts/package.py
          python -m pip install build/dist/*.whl
          cd "$RUNNER_TEMP"
          bonewright bake "$GITHUB_WORKSPACE/examples/skirt_walk.npz" -o "jupe à volants.glb"
          test -s "jupe à volants.glb"
          python -c "import bonewright; print(bonewright.devices())"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: build/dist/*
          if-no-files-found: error
