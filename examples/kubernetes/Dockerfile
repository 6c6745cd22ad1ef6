# The image of the init containers. Build it in the folder that a release's archive unpacks to:
#     docker build -t jfrcore:0.3.0 -f share/doc/jfrcore/examples/kubernetes/Dockerfile .
FROM alpine:3.20
COPY bin /opt/jfrcore/bin
COPY lib /opt/jfrcore/lib
