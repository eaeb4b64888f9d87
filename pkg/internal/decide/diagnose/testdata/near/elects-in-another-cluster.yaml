# A hosted controller manager has a kubeconfig, and its lock is not here.
# quiet: rbac-denied
# quiet: shared-lock
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-controller-manager, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cp-1_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-controller-manager-cp-1
  uid: uid-kube-controller-manager-cp-1
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {component: kube-controller-manager}
  ownerReferences: [{kind: Node, name: cp-1, controller: true}]
spec: {nodeName: cp-1, hostNetwork: true, containers: [{name: main, image: "kube-controller-manager:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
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
  containers:
  - name: main
    image: "cart:v1"
    args:
    - "--leader-elect"
    - "--kubeconfig=/etc/guest"
    - "--leader-elect-resource-name=kube-controller-manager"
    - "--leader-elect-resource-namespace=kube-system"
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
kind: ClusterRole
metadata: {name: cart-manager}
rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cart-manager}
roleRef: {kind: ClusterRole, name: cart-manager}
subjects: [{kind: ServiceAccount, namespace: shop, name: cart}]
