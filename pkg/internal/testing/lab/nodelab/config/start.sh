# Runs in the node's new mount and UTS namespaces.
set -e
busybox hostname {{.Name}}
mkdir -p /run/containerd /run/netns
for folder in /run/containerd /run/netns /var/lib /var/log; do
  busybox mount -t tmpfs none "$folder"
done
exec containerd --config {{.Dir}}/containerd.toml
