# A GitHub workflow that builds an MCP bundle for each system, and attaches them to the release of a tag.
# Copy it to .github/workflows/release.yml, and set PROGRAM and AUTHOR.
name: Release

on:
  push:
    tags: ["v*"]

env:
  PROGRAM: my-server
  AUTHOR: Your name

jobs:
  bundle:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, system: linux-x64 }
          - { runner: macos-latest, system: macos-arm64 }
          - { runner: windows-latest, system: windows-x64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - shell: bash
        run: cargo run --release --locked --bin "$PROGRAM" -- bundle --for mcpb --author "$AUTHOR" "$PROGRAM-${{ matrix.system }}.mcpb"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: "*.mcpb"

  release:
    needs: bundle
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.mcpb --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
