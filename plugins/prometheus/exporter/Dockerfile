# The context is a folder with a static Linux binary: see docs/exporter.md.
FROM scratch
COPY kubectl-leader /
USER 65532
ENTRYPOINT ["/kubectl-leader"]
