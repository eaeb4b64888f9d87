# For the reloader's own namespace. Set WATCH_NAMESPACE in its Deployment to match.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: example-reloader
rules:
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: example-reloader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: example-reloader}
subjects:
- {kind: ServiceAccount, name: example-reloader}
