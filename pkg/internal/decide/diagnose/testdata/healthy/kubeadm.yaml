# Three control-plane nodes.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-controller-manager, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cp-1_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 6
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-scheduler, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cp-2_0b7e4d12-3c5a-4f68-8a9b-6c7d8e9f0a1b
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 5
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
kind: Pod
metadata:
  namespace: kube-system
  name: kube-scheduler-cp-1
  uid: uid-kube-scheduler-cp-1
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {component: kube-scheduler}
  ownerReferences: [{kind: Node, name: cp-1, controller: true}]
spec:
  nodeName: cp-1
  hostNetwork: true
  containers:
  - {name: main, image: "kube-scheduler:v1", args: ["--leader-elect=true", "--kubeconfig=/etc/kubernetes/scheduler.conf"]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-scheduler-cp-2
  uid: uid-kube-scheduler-cp-2
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {component: kube-scheduler}
  ownerReferences: [{kind: Node, name: cp-2, controller: true}]
spec:
  nodeName: cp-2
  hostNetwork: true
  containers:
  - {name: main, image: "kube-scheduler:v1", args: ["--leader-elect=true", "--kubeconfig=/etc/kubernetes/scheduler.conf"]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-scheduler-cp-3
  uid: uid-kube-scheduler-cp-3
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {component: kube-scheduler}
  ownerReferences: [{kind: Node, name: cp-3, controller: true}]
spec:
  nodeName: cp-3
  hostNetwork: true
  containers:
  - {name: main, image: "kube-scheduler:v1", args: ["--leader-elect=true", "--kubeconfig=/etc/kubernetes/scheduler.conf"]}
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
