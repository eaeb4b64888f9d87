apiVersion: v1
kind: ServiceAccount
metadata:
  name: leader-auto-release
  namespace: leader-auto-release
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: leader-auto-release
rules:
  # WHOEVER MAY PATCH A LEASE CAN STOP ITS CONTROLLER. To limit that, move patch to a
  # Role in each namespace that needs it.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, patch]
  # For the kubelet's report that a holder has ended.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # That report counts only if the node is ready.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  # To see that a Lease is one half of an older, double lock, which a release would only
  # delay. Remove this if no controller uses configmapsleases or endpointsleases.
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [get]
  # To record each release.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: leader-auto-release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: leader-auto-release
subjects:
  - kind: ServiceAccount
    name: leader-auto-release
    namespace: leader-auto-release
