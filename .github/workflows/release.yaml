# Publishes the release that a tag names: the images and the chart to the
# repository owner's container registry, and the files of "make dist" to a GitHub release.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  check:
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yaml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      registry: ${{ steps.dist.outputs.registry }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          check-latest: true
          cache: false # nothing that another run wrote goes into a release
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - name: Take the notes from the changelog
        run: hack/release-notes "${GITHUB_REF_NAME#v}" >notes.md
      - id: dist
        run: |
          registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}
          make dist REGISTRY="$registry" BUILDER=buildah BASES=registry
          echo "registry=$registry" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: |
            dist
            notes.md
          if-no-files-found: error
          compression-level: 0

  # The only job that may write. It runs none of the repository's code.
  publish:
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ needs.build.outputs.registry }}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
      - name: Push the images and the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          skopeo login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          for image in millrace-operator millrace-worker millrace-worker-python; do
            skopeo copy --all "oci-archive:dist/${image}_$version.oci.tar" "docker://$REGISTRY/$image:$version"
          done
          helm push "dist/millrace-$version.tgz" "oci://$REGISTRY/charts"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes-file notes.md --prerelease="$PRERELEASE"
