# The image of the exporter and of auto-release. The release builds it; to build it
# yourself, see docs/install.md.
FROM scratch
ARG TARGETPLATFORM
COPY $TARGETPLATFORM/kubectl-leader /
USER 65532
ENTRYPOINT ["/kubectl-leader"]
