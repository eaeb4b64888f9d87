# The account is bound to a ClusterRole that is not in the dump.
# quiet: rbac-denied
# unchecked: rbac-denied
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, serviceAccountName: cart, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: shop, name: cart-election}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: shop, name: cart-election}
roleRef: {kind: Role, name: cart-election}
subjects: [{kind: ServiceAccount, namespace: shop, name: cart}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cart-manager}
roleRef: {kind: ClusterRole, name: cart-manager}
subjects: [{kind: ServiceAccount, namespace: shop, name: cart}]
