# Publishes the image, the chart and the binaries of a tag such as v0.1.0.
#
# The variable REGISTRY names where the first two go, as HOST/OWNER. The secrets REGISTRY_USER and
# REGISTRY_PASSWORD are needed unless the workflow's own token may push there.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REGISTRY: ${{ vars.REGISTRY }}

jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.check.outputs.version }}
    steps:
      - uses: actions/checkout@v4
      - id: check
        name: Check that the tag, the crates and the chart agree
        run: |
          : "${REGISTRY:?set the repository variable REGISTRY}"
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" Cargo.toml
          grep -Fx "version: $version" charts/argosy/Chart.yaml
          grep -Fx "appVersion: $version" charts/argosy/Chart.yaml
          echo "version=$version" >> "$GITHUB_OUTPUT"

  binaries:
    needs: version
    strategy:
      matrix:
        include:
          - {runner: ubuntu-22.04, platform: linux-amd64}
          - {runner: ubuntu-22.04-arm, platform: linux-arm64}
          - {runner: macos-14, platform: darwin-arm64}
    runs-on: ${{ matrix.runner }}
    env:
      NAME: argosy-${{ needs.version.outputs.version }}-${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked --package argosy
      - run: tar -czf "$NAME.tar.gz" LICENSE -C target/release argosy
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}.tar.gz

  images:
    needs: version
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ vars.REGISTRY }}/argosy:${{ needs.version.outputs.version }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag "$IMAGE" .
      - name: Check that each program in the image starts
        run: |
          docker run --rm --read-only --entrypoint sh "$IMAGE" -ec '
            argosy --version
            /usr/local/libexec/argosy-static --version
            git --version; ssh -V; gpgv --version; helm version; kustomize version'
      - name: Push
        env:
          LOGIN: ${{ secrets.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$LOGIN" --password-stdin <<< "$PASSWORD"
          docker push "$IMAGE"

  publish:
    needs: [version, binaries, images]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Publish the image and the chart
        env:
          LOGIN: ${{ secrets.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$LOGIN" --password-stdin <<< "$PASSWORD"
          image=$REGISTRY/argosy:$VERSION
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          sed -i "s|^  repository: argosy$|  repository: $REGISTRY/argosy|" charts/argosy/values.yaml
          helm package charts/argosy --destination dist
          helm push "dist/argosy-$VERSION.tgz" "oci://$REGISTRY/charts"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        working-directory: dist
        run: |
          sha256sum -- argosy-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *
