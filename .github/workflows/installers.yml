name: Installers

on:
  workflow_dispatch:
  push:
    tags: ["v*"]
  pull_request:
    paths: ["packaging/**", "pyproject.toml", "constraints.txt", ".github/workflows/installers.yml"]

permissions:
  contents: read

jobs:
  installer:
    strategy:
      fail-fast: false
      matrix:
        # A bundle runs on the system that built it and on later ones, so these are old on purpose.
        os: [ubuntu-22.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      ON_DISPLAY: ${{ startsWith(matrix.os, 'ubuntu') && 'xvfb-run -a' || '' }}
      PYTHONIOENCODING: utf-8
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install Qt's libraries and a display
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          xargs sudo apt-get install -y xvfb < packaging/debian-packages.txt
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress -y
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\NSIS"

      - run: python packaging/build.py
      - name: Install, self-test and remove
        run: ${{ env.ON_DISPLAY }} python packaging/check.py installer
      - name: Try the portable archive
        if: runner.os != 'macOS'
        run: ${{ env.ON_DISPLAY }} python packaging/check.py portable
      - name: Try the wheel and a git URL
        run: ${{ env.ON_DISPLAY }} python packaging/check.py wheel git

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: freerun-${{ runner.os }}
          path: dist/*
          compression-level: 0
