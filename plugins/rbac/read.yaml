# For every command but yield, prune and auto-release. It can change nothing, and reads no Secrets.
#
#   kubectl create clusterrolebinding leader-read --clusterrole=kubectl-leader-read --group=GROUP
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-leader-read
rules:
  # Locks.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
  # Older locks. The plugin lists only their metadata, but RBAC has no right to
  # metadata alone: THIS EXPOSES THE DATA OF EVERY CONFIGMAP. Without configmaps
  # here, the commands still work, warn, and cannot see a leader that uses one.
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [get, list, watch]

  # Holders and standbys. Pods and workloads show their env values to any reader.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list]
  - apiGroups: [coordination.k8s.io]
    resources: [leasecandidates]
    verbs: [list]

  # Past changes of leader.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]

  # Optional: why a leader stopped, and the command logs. THIS EXPOSES THE LOG OF
  # EVERY POD, and logs can hold secrets. Without it, the other commands still work
  # and say that they could not read logs.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]

  # For doctor and snapshot: is a webhook in the way, and has it a backend?
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]

  # For doctor and snapshot: may a workload take its lock? A review is a question,
  # and stores nothing. When there are too many to ask, RBAC itself is read.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [list]
