# `make release-check` tries this out without publishing anything.
version: 2
project_name: kubectl-leader

# One commit and one Go version always give the same bytes: no paths, no build
# time, and files dated by the commit.
builds:
  - main: ./cmd/kubectl-leader
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X github.com/kubectl-leader/kubectl-leader/pkg/cli.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "kubectl-leader_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: {owner: root, group: root, mode: 0755, mtime: "{{ .CommitDate }}"}
    files:
      - src: LICENSE
        info: &plain {owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}"}
      - src: plugins/k9s/*.yaml
        info: *plain
      - src: plugins/rbac/*.yaml
        info: *plain
      - src: plugins/steering/*.yaml
        info: *plain
      - src: plugins/auto-release/*.yaml
        info: *plain

# The image of the exporter and of auto-release, if IMAGE names a repository for it.
dockers_v2:
  - dockerfile: plugins/Dockerfile
    images: ['{{ envOrDefault "IMAGE" "kubectl-leader" }}']
    tags: ["v{{ .Version }}"]
    platforms: [linux/amd64, linux/arm64]
    disable: '{{ not (isEnvSet "IMAGE") }}'

checksum:
  name_template: checksums.txt

# Writes dist/krew/leader.yaml. The release check holds krew/leader.yaml.tmpl to it.
krews:
  - name: leader
    skip_upload: true
    url_template: "https://github.com/kubectl-leader/kubectl-leader/releases/download/v{{ .Version }}/{{ .ArtifactName }}"
    homepage: https://github.com/kubectl-leader/kubectl-leader
    short_description: Inspect leader elections and step leaders down
    description: |
      Shows who leads each election, in Leases, ConfigMaps and Endpoints, and on
      which pod and node. Follows changes of leader, explains why there is none
      or more than one, and makes a leader step down for a standby.
    caveats: |
      For tab completion, make one more link:
        ln -s kubectl-leader "${KREW_ROOT:-$HOME/.krew}/bin/kubectl_complete-leader"

release:
  github: {owner: kubectl-leader, name: kubectl-leader}
  prerelease: auto
  extra_files:
    - glob: dist/krew/leader.yaml
