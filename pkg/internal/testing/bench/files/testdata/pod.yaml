# A Deployment's pod with a sidecar, as kubectl get prints one. Model-written.
apiVersion: v1
kind: Pod
metadata:
  annotations:
    checksum/config: 9b74c9897bac770ffc029102a200c5de3b5d5c3712955042212316173ccf37be
    kubectl.kubernetes.io/restartedAt: "2026-03-09T08:59:41Z"
    prometheus.io/port: "8080"
    prometheus.io/scrape: "true"
  creationTimestamp: "2026-03-09T09:00:00Z"
  generateName: app-APPNO-6c9d7f8b54-
  labels:
    app.kubernetes.io/instance: app-APPNO
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: app-APPNO
    app.kubernetes.io/version: 2.14.1
    helm.sh/chart: app-2.14.1
    pod-template-hash: 6c9d7f8b54
  name: app-APPNO-6c9d7f8b54-PODNO
  namespace: team-NSNO
  ownerReferences:
  - {apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, kind: ReplicaSet, name: app-APPNO-6c9d7f8b54, uid: 0b9c1d2e-3f40-4152-8637-48596a7APPNO}
  resourceVersion: "918270001"
  uid: 5e4d3c2b-1a09-4f8e-b7d6-c5APPNOPODNO
spec:
  containers:
  - name: manager
    image: registry.example.com/team-NSNO/app-APPNO:2.14.1
    imagePullPolicy: IfNotPresent
    args: [--leader-elect=true, --leader-election-id=app-APPNO-lock, --metrics-bind-address=:8080, --health-probe-bind-address=:8081, --zap-log-level=info]
    env:
    - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    - {name: POD_NAMESPACE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}}
    - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {key: password, name: app-APPNO-db}}}
    - {name: DATABASE_HOST, value: db.team-NSNO.svc.cluster.local}
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring.svc:4317"}
    - {name: GOMEMLIMIT, value: 450MiB}
    livenessProbe: &probe {failureThreshold: 3, httpGet: {path: /healthz, port: 8081, scheme: HTTP}, initialDelaySeconds: 15, periodSeconds: 20, successThreshold: 1, timeoutSeconds: 1}
    readinessProbe: *probe
    ports: [{containerPort: 8080, name: metrics, protocol: TCP}, {containerPort: 9443, name: webhook, protocol: TCP}]
    resources: &resources {limits: {cpu: 500m, memory: 512Mi}, requests: {cpu: 100m, memory: 128Mi}}
    securityContext: &security {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts: &mounts
    - {mountPath: /etc/app, name: config, readOnly: true}
    - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-PODNO, readOnly: true}
  - name: proxy
    image: registry.example.com/mesh/proxy:1.24.2
    imagePullPolicy: IfNotPresent
    args: [proxy, sidecar, --log-level=warning]
    readinessProbe: *probe
    resources: *resources
    securityContext: *security
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts: *mounts
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeName: worker-NODE
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  serviceAccount: app-APPNO
  serviceAccountName: app-APPNO
  terminationGracePeriodSeconds: 30
  tolerations:
  - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
  - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  volumes:
  - {name: config, configMap: {defaultMode: 420, name: app-APPNO}}
  - name: kube-api-access-PODNO
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap: {items: [{key: ca.crt, path: ca.crt}], name: kube-root-ca.crt}
      - downwardAPI: {items: [{fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}, path: namespace}]}
status:
  conditions:
  - {lastProbeTime: null, lastTransitionTime: "2026-03-09T09:00:03Z", status: "True", type: PodReadyToStartContainers}
  - {lastProbeTime: null, lastTransitionTime: "2026-03-09T09:00:00Z", status: "True", type: Initialized}
  - {lastProbeTime: null, lastTransitionTime: "2026-03-09T09:00:20Z", status: "True", type: Ready}
  - {lastProbeTime: null, lastTransitionTime: "2026-03-09T09:00:20Z", status: "True", type: ContainersReady}
  - {lastProbeTime: null, lastTransitionTime: "2026-03-09T09:00:00Z", status: "True", type: PodScheduled}
  containerStatuses:
  - containerID: containerd://4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945
    image: registry.example.com/team-NSNO/app-APPNO:2.14.1
    imageID: registry.example.com/team-NSNO/app-APPNO@sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae
    lastState: {}
    name: manager
    ready: true
    restartCount: 0
    started: true
    state: {running: {startedAt: "2026-03-09T09:00:02Z"}}
  - containerID: containerd://fcde2b2edba56bf408601fb721fe9b5c338d10ee429ea04fae5511b68fbf8fb9
    image: registry.example.com/mesh/proxy:1.24.2
    imageID: registry.example.com/mesh/proxy@sha256:baa5a0964d3320fbc0c6a922140453c8513ea24ab8fd0577034804a967248096
    lastState: {}
    name: proxy
    ready: true
    restartCount: 0
    started: true
    state: {running: {startedAt: "2026-03-09T09:00:03Z"}}
  hostIP: 10.0.12.34
  hostIPs: [{ip: 10.0.12.34}]
  phase: Running
  podIP: 10.244.56.78
  podIPs: [{ip: 10.244.56.78}]
  qosClass: Burstable
  startTime: "2026-03-09T09:00:00Z"
