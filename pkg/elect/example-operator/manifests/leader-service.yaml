# A Service that reaches only the leader, and the rights for that. Run the operator with
# --leader-elect --label-pod, as the ServiceAccount example-operator.
apiVersion: v1
kind: Service
metadata:
  name: example-operator-leader
spec:
  selector:
    leader.kubectl-leader.io/example-operator: "true" # The key ends with the lock's name.
  ports:
  - {name: metrics, port: 8080}
---
# Whoever may patch a pod may also change its image: give the operator a namespace of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: example-operator-label
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: example-operator-label
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: example-operator-label}
subjects:
- {kind: ServiceAccount, name: example-operator}
