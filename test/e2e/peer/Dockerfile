FROM scratch
COPY peer /peer
USER 65532:65532
ENTRYPOINT ["/peer"]
