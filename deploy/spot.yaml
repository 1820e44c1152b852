# Handles spot interruptions. Apply it in this order: rights, then the reaper, then the watchers.
# Set the image, and the label that your spot nodes bear in both selectors.
apiVersion: v1
kind: Namespace
metadata:
  name: teardown
  # The watcher uses the host's network, which the baseline level forbids.
  labels:
    pod-security.kubernetes.io/enforce: privileged
    security.openshift.io/scc.podSecurityLabelSync: "false"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reap
  namespace: teardown
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: teardown-reap
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  - apiGroups: [machine.openshift.io, cluster.x-k8s.io, machine.sapcloud.io]
    resources: [machines]
    verbs: [list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: teardown-reap
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: teardown-reap }
subjects:
  - { kind: ServiceAccount, name: reap, namespace: teardown }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: watch-spot
  namespace: teardown
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: teardown-watch-spot
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  # OpenShift's grant for the host's network. Elsewhere the rule has no effect.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [hostnetwork-v2]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: teardown-watch-spot
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: teardown-watch-spot }
subjects:
  - { kind: ServiceAccount, name: watch-spot, namespace: teardown }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reap
  namespace: teardown
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: teardown-reap }
  template:
    metadata:
      labels: { app.kubernetes.io/name: teardown-reap }
    spec:
      serviceAccountName: reap
      # On a spot node, it would evict itself.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: machine.openshift.io/interruptible-instance, operator: DoesNotExist }
      containers:
        - name: reap
          image: teardown:0.2.0
          args: [nodes, reap, --selector=machine.openshift.io/interruptible-instance]
          resources:
            requests: { cpu: 10m, memory: 64Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: watch-spot
  namespace: teardown
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: teardown-watch-spot }
  template:
    metadata:
      labels: { app.kubernetes.io/name: teardown-watch-spot }
    spec:
      serviceAccountName: watch-spot
      # IMDSv2's default hop limit keeps its token from pods on the cluster's network.
      hostNetwork: true
      priorityClassName: system-node-critical
      nodeSelector: { machine.openshift.io/interruptible-instance: "" }
      tolerations:
        - operator: Exists
      containers:
        - name: watch-spot
          image: teardown:0.2.0
          args: [nodes, watch-spot, --node=$(NODE_NAME)]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          resources:
            requests: { cpu: 5m, memory: 32Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
