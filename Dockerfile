# Three images: "docker build --target NAME ." with operator, worker or worker-python.
ARG GO_IMAGE=docker.io/library/golang:1.26
# The base supplies the public CA roots and the time zone database. It needs no shell and no libc.
ARG BASE_IMAGE=gcr.io/distroless/static-debian13:nonroot
# For flows with a Python processor. It needs python3, 3.10 or later, and pip to install dependencies.
ARG PYTHON_IMAGE=docker.io/library/python:3.12-slim

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS build
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=${TARGETARCH} go build -trimpath -o /out/linux_${TARGETARCH}/ \
    -ldflags "-s -w -X millrace.dev/millrace/internal/version.Version=${VERSION}" \
    ./cmd/millrace ./cmd/operator && hack/notices >/out/THIRD_PARTY_LICENSES

# "--build-context binaries=DIR" replaces this stage with programs that are already built, as "make dist" does.
FROM scratch AS binaries
COPY --from=build /out/ /

FROM ${BASE_IMAGE} AS base
ARG VERSION=dev
LABEL org.opencontainers.image.licenses=Apache-2.0 org.opencontainers.image.version=${VERSION}
ENV PATH=/usr/local/bin:/usr/bin:/bin
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
COPY --from=binaries /THIRD_PARTY_LICENSES /usr/share/doc/millrace/

FROM base AS operator
LABEL org.opencontainers.image.title="Millrace operator"
ARG TARGETARCH
COPY --from=binaries /linux_${TARGETARCH}/operator /usr/local/bin/millrace-operator
ENTRYPOINT ["millrace-operator"]

FROM ${PYTHON_IMAGE} AS worker-python
ARG VERSION=dev
LABEL org.opencontainers.image.licenses=Apache-2.0 org.opencontainers.image.version=${VERSION}
LABEL org.opencontainers.image.title="Millrace worker with Python"
# Many libraries keep a cache under HOME, and only /tmp is writable.
ENV PATH=/usr/local/bin:/usr/bin:/bin HOME=/tmp
USER 65532:65532
COPY --from=binaries /THIRD_PARTY_LICENSES /usr/share/doc/millrace/
ARG TARGETARCH
COPY --from=binaries /linux_${TARGETARCH}/millrace /usr/local/bin/millrace
ENTRYPOINT ["millrace"]

FROM base AS worker
LABEL org.opencontainers.image.title="Millrace worker"
ARG TARGETARCH
COPY --from=binaries /linux_${TARGETARCH}/millrace /usr/local/bin/millrace
ENTRYPOINT ["millrace"]
