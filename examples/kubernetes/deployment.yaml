apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      volumes:
        - name: jfrcore
          emptyDir: {}
        # It outlives a container that is killed, though not the pod.
        - name: boxes
          emptyDir: {sizeLimit: 512Mi}
      initContainers:
        - name: install
          image: jfrcore:0.3.0
          command: [cp, -R, /opt/jfrcore/bin, /opt/jfrcore/lib, /jfrcore]
          volumeMounts:
            - {name: jfrcore, mountPath: /jfrcore}
      containers:
        - name: app
          image: shop:1.0 # yours, unchanged
          env:
            - name: JAVA_TOOL_OPTIONS
              value: -agentpath:/jfrcore/lib/libjfrcore.so=start,blackbox=/boxes,blackboxsize=400m
          resources:
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: jfrcore, mountPath: /jfrcore, readOnly: true}
            - {name: boxes, mountPath: /boxes}
