# Taken by kubectl leader snapshot from a real API server, in format version 1.
# Every release must read it, so it is never to be edited or taken again.
apiVersion: v1
items:
- apiVersion: kubectl-leader/v1
  clock: server
  count: 20
  covered:
  - namespace: test-2pr65
    resource: configmaps
  - namespace: test-2pr65
    resource: endpoints
  - namespace: test-2pr65
    resource: events
  - namespace: test-2pr65
    resource: leasecandidates
  - namespace: test-2pr65
    resource: leases
  - resource: mutatingwebhookconfigurations
  - resource: nodes
  - namespace: test-2pr65
    resource: pods
  - resource: validatingwebhookconfigurations
  kind: Snapshot
  metadata:
    name: snapshot
  objects:
  - cached: true
    name: legacy
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: configmaps
  - name: stuck
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: configmaps
  - cached: true
    name: tax
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: configmaps
  - cached: true
    name: mail
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: endpoints
  - name: cart
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: leases
  - name: heartbeat
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: leases
  - name: idle
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: leases
  - name: tax
    namespace: test-2pr65
    readAt: "2026-12-25T10:12:01Z"
    resource: leases
  time: "2026-12-25T10:12:01.856967017Z"
  version: 1
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"elsewhere","leaseDurationSeconds":3600,"renewTime":"2026-03-10T12:00:00Z"}'
    creationTimestamp: "2026-12-25T10:12:01Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:binaryData:
          .: {}
          f:key: {}
        f:data:
          .: {}
          f:password: {}
        f:metadata:
          f:annotations:
            .: {}
            f:control-plane.alpha.kubernetes.io/leader: {}
            f:example.com/token: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
      manager: files.test
      operation: Update
      time: "2026-12-25T10:12:01Z"
    name: legacy
    namespace: test-2pr65
    resourceVersion: "238"
    uid: 26c98603-fe7e-4b6f-b8de-d26d9410c541
- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    name: stuck
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: v1
      kind: Pod
      name: gone
      uid: "1"
    resourceVersion: "239"
    uid: fdc21388-e8b0-4c9b-9306-485f9d9815ee
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"tax-7584b4c489-bxlcw_71489492-d654-44c0-b483-8b9bd1faf67a","leaseDurationSeconds":3600,"acquireTime":"2026-12-25T10:12:01Z","renewTime":"2026-12-25T10:12:01Z","leaderTransitions":0}'
    creationTimestamp: "2026-12-25T10:12:01Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:control-plane.alpha.kubernetes.io/leader: {}
      manager: tax
      operation: Update
      time: "2026-12-25T10:12:01Z"
    name: tax
    namespace: test-2pr65
    resourceVersion: "228"
    uid: 59bd5871-1b7c-461d-88be-a8c8f754ce05
- apiVersion: v1
  kind: Endpoints
  metadata:
    annotations:
      control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"mail-64fff7d46f-wdgpz_e699ab61-4750-4d83-a507-d23dddf0d269","leaseDurationSeconds":3600,"acquireTime":"2026-12-25T10:12:01Z","renewTime":"2026-12-25T10:12:01Z","leaderTransitions":0}'
    creationTimestamp: "2026-12-25T10:12:01Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:control-plane.alpha.kubernetes.io/leader: {}
      manager: mail
      operation: Update
      time: "2026-12-25T10:12:01Z"
    name: mail
    namespace: test-2pr65
    resourceVersion: "205"
    uid: 70fe1a6f-231c-44f7-aaf9-9a15ac980b85
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-25T10:12:01Z"
  involvedObject:
    kind: Lease
    name: cart
    namespace: test-2pr65
  kind: Event
  lastTimestamp: "2026-12-25T10:12:01Z"
  message: cart-7dc6689ccd-sk42p_241288ac-6fea-4909-86d6-f08250573887 became leader
  metadata:
    name: cart.18f4777b13b223e1
    namespace: test-2pr65
  reason: LeaderElection
  reportingComponent: ""
  reportingInstance: ""
  source: {}
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-25T10:12:01Z"
  involvedObject:
    kind: Endpoints
    name: mail
    namespace: test-2pr65
  kind: Event
  lastTimestamp: "2026-12-25T10:12:01Z"
  message: mail-64fff7d46f-wdgpz_e699ab61-4750-4d83-a507-d23dddf0d269 became leader
  metadata:
    name: mail.18f4777b0a9058ae
    namespace: test-2pr65
  reason: LeaderElection
  reportingComponent: ""
  reportingInstance: ""
  source: {}
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-25T10:12:01Z"
  involvedObject:
    kind: ConfigMap
    name: tax
    namespace: test-2pr65
  kind: Event
  lastTimestamp: "2026-12-25T10:12:01Z"
  message: tax-7584b4c489-bxlcw_71489492-d654-44c0-b483-8b9bd1faf67a became leader
  metadata:
    name: tax.18f4777b176e2eca
    namespace: test-2pr65
  reason: LeaderElection
  reportingComponent: ""
  reportingInstance: ""
  source: {}
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: "2026-12-25T10:12:01Z"
  involvedObject:
    kind: Lease
    name: tax
    namespace: test-2pr65
  kind: Event
  lastTimestamp: "2026-12-25T10:12:01Z"
  message: tax-7584b4c489-bxlcw_71489492-d654-44c0-b483-8b9bd1faf67a became leader
  metadata:
    name: tax.18f4777b176f4f4e
    namespace: test-2pr65
  reason: LeaderElection
  reportingComponent: ""
  reportingInstance: ""
  source: {}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:leaseTransitions: {}
          f:renewTime: {}
      manager: cart
      operation: Update
      time: "2026-12-25T10:12:01Z"
    name: cart
    namespace: test-2pr65
    resourceVersion: "219"
    uid: d93cb5d3-ee0a-4bcf-a5d5-8d517e05143d
  spec:
    acquireTime: "2026-12-25T10:12:01.710165Z"
    holderIdentity: cart-7dc6689ccd-sk42p_241288ac-6fea-4909-86d6-f08250573887
    leaseDurationSeconds: 3600
    leaseTransitions: 0
    renewTime: "2026-12-25T10:12:01.722836Z"
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    name: heartbeat
    namespace: test-2pr65
    resourceVersion: "242"
    uid: 0bc0402b-2496-4b65-b22f-140429646050
  spec: {}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    name: idle
    namespace: test-2pr65
    resourceVersion: "241"
    uid: 0df3099d-c2fb-4227-9547-9f6f4c201fb1
  spec:
    holderIdentity: ""
    leaseTransitions: 3
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:leaseTransitions: {}
          f:renewTime: {}
      manager: tax
      operation: Update
      time: "2026-12-25T10:12:01Z"
    name: tax
    namespace: test-2pr65
    resourceVersion: "236"
    uid: 0bd83be8-8da7-4be8-aef3-fca0e735e9b5
  spec:
    acquireTime: "2026-12-25T10:12:01.000000Z"
    holderIdentity: tax-7584b4c489-bxlcw_71489492-d654-44c0-b483-8b9bd1faf67a
    leaseDurationSeconds: 3600
    leaseTransitions: 0
    renewTime: "2026-12-25T10:12:01.785551Z"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      kubernetes.io/hostname: node-1
      topology.kubernetes.io/zone: zone-a
    name: node-1
  spec: {}
  status:
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      kubernetes.io/hostname: node-2
      topology.kubernetes.io/zone: zone-b
    name: node-2
  spec: {}
  status:
    conditions:
    - lastHeartbeatTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    labels:
      app: cart
      pod-template-hash: 7dc6689ccd
    name: cart-7dc6689ccd-sk42p
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: ""
      controller: true
      kind: ReplicaSet
      name: cart-7dc6689ccd
      uid: ""
    uid: 1bd74627-cca3-4994-8f3c-b07f9d629931
  spec:
    containers:
    - args:
      - --leader-elect=true
      - --leader-elect=true
      - --leader-elect-resource-lock=leases
      - --leader-elect-resource-namespace=test-2pr65
      - --leader-elect-resource-name=cart
      - --leader-elect-lease-duration=1h0m0s
      - --leader-elect-renew-deadline=30m0s
      - --leader-elect-retry-period=10m0s
      image: cart:v1
      name: manager
      resources: {}
    nodeName: node-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: manager
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T10:12:01Z"
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    labels:
      app: cart
      pod-template-hash: 7dc6689ccd
    name: cart-7dc6689ccd-vjlqd
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: ""
      controller: true
      kind: ReplicaSet
      name: cart-7dc6689ccd
      uid: ""
    uid: ee4a89c3-c3d3-48f1-843c-c13fb03231cc
  spec:
    containers:
    - args:
      - --leader-elect=true
      - --leader-elect=true
      - --leader-elect-resource-lock=leases
      - --leader-elect-resource-namespace=test-2pr65
      - --leader-elect-resource-name=cart
      - --leader-elect-lease-duration=1h0m0s
      - --leader-elect-renew-deadline=30m0s
      - --leader-elect-retry-period=10m0s
      image: cart:v1
      name: manager
      resources: {}
    nodeName: node-2
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: manager
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T10:12:01Z"
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    labels:
      app: mail
      pod-template-hash: 64fff7d46f
    name: mail-64fff7d46f-vsrrj
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: ""
      controller: true
      kind: ReplicaSet
      name: mail-64fff7d46f
      uid: ""
    uid: bba0b695-6138-455a-88aa-bfaaed2eef32
  spec:
    containers:
    - args:
      - --leader-elect=true
      - --leader-elect=true
      - --leader-elect-resource-lock=endpoints
      - --leader-elect-resource-namespace=test-2pr65
      - --leader-elect-resource-name=mail
      - --leader-elect-lease-duration=1h0m0s
      - --leader-elect-renew-deadline=30m0s
      - --leader-elect-retry-period=10m0s
      image: mail:v1
      name: manager
      resources: {}
    nodeName: node-2
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: manager
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T10:12:01Z"
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    labels:
      app: mail
      pod-template-hash: 64fff7d46f
    name: mail-64fff7d46f-wdgpz
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: ""
      controller: true
      kind: ReplicaSet
      name: mail-64fff7d46f
      uid: ""
    uid: 51f6d07d-90e6-4240-a6e5-2ef27b99f7b8
  spec:
    containers:
    - args:
      - --leader-elect=true
      - --leader-elect=true
      - --leader-elect-resource-lock=endpoints
      - --leader-elect-resource-namespace=test-2pr65
      - --leader-elect-resource-name=mail
      - --leader-elect-lease-duration=1h0m0s
      - --leader-elect-renew-deadline=30m0s
      - --leader-elect-retry-period=10m0s
      image: mail:v1
      name: manager
      resources: {}
    nodeName: node-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: manager
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T10:12:01Z"
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    labels:
      app: tax
      pod-template-hash: 7584b4c489
    name: tax-7584b4c489-bxlcw
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: ""
      controller: true
      kind: ReplicaSet
      name: tax-7584b4c489
      uid: ""
    uid: b0f94bae-4601-4e4e-b4b0-421db9eb40a0
  spec:
    containers:
    - args:
      - --leader-elect=true
      - --leader-elect=true
      - --leader-elect-resource-lock=configmapsleases
      - --leader-elect-resource-namespace=test-2pr65
      - --leader-elect-resource-name=tax
      - --leader-elect-lease-duration=1h0m0s
      - --leader-elect-renew-deadline=30m0s
      - --leader-elect-retry-period=10m0s
      image: tax:v1
      name: manager
      resources: {}
    nodeName: node-1
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: manager
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T10:12:01Z"
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T10:12:01Z"
    labels:
      app: tax
      pod-template-hash: 7584b4c489
    name: tax-7584b4c489-cj5bn
    namespace: test-2pr65
    ownerReferences:
    - apiVersion: ""
      controller: true
      kind: ReplicaSet
      name: tax-7584b4c489
      uid: ""
    uid: f1d61d8f-df5c-497c-8988-e1d2219ea439
  spec:
    containers:
    - args:
      - --leader-elect=true
      - --leader-elect=true
      - --leader-elect-resource-lock=configmapsleases
      - --leader-elect-resource-namespace=test-2pr65
      - --leader-elect-resource-name=tax
      - --leader-elect-lease-duration=1h0m0s
      - --leader-elect-renew-deadline=30m0s
      - --leader-elect-retry-period=10m0s
      image: tax:v1
      name: manager
      resources: {}
    nodeName: node-2
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T10:12:01Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: ""
      imageID: ""
      lastState: {}
      name: manager
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-25T10:12:01Z"
    phase: Running
kind: List
