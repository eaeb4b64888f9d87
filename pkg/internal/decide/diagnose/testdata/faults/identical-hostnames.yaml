# All control-plane hosts are called board (kubernetes/kubernetes#61151).
# want: error shared-identity kube-system/kube-controller-manager
apiVersion: v1
kind: Endpoints
metadata:
  namespace: kube-system
  name: kube-controller-manager
  creationTimestamp: "2025-10-11T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"board","leaseDurationSeconds":15,"acquireTime":"2025-10-11T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":0}'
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
  namespace: kube-system
  name: kube-controller-manager-cp-2
  uid: uid-kube-controller-manager-cp-2
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {component: kube-controller-manager}
  ownerReferences: [{kind: Node, name: cp-2, controller: true}]
spec: {nodeName: cp-2, hostNetwork: true, containers: [{name: main, image: "kube-controller-manager:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-controller-manager-cp-3
  uid: uid-kube-controller-manager-cp-3
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {component: kube-controller-manager}
  ownerReferences: [{kind: Node, name: cp-3, controller: true}]
spec: {nodeName: cp-3, hostNetwork: true, containers: [{name: main, image: "kube-controller-manager:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: cp-1}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-08T12:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: cp-2}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-08T12:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: cp-3}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-08T12:00:00Z"}]}
