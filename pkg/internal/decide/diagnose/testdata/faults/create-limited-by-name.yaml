# A rule with resourceNames never allows create.
# names: deploy/cart
# want: error rbac-denied shop/deployment/cart
# says: is not allowed to create leases
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec:
  nodeName: node-1
  serviceAccountName: cart
  containers: [{name: main, image: "cart:v1", args: ["--leader-election-id=cart-lock", "--leader-election-namespace=locks"]}]
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: locks, name: cart-election}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update], resourceNames: [cart-lock]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: locks, name: cart-election}
roleRef: {kind: Role, name: cart-election}
subjects: [{kind: ServiceAccount, namespace: shop, name: cart}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cart-manager}
rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cart-manager}
roleRef: {kind: ClusterRole, name: cart-manager}
subjects: [{kind: ServiceAccount, namespace: shop, name: cart}]
