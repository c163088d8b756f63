# CGO_ENABLED=0 GOOS=linux go build -o worker . && docker build --build-arg WORKER_IMAGE=... .
ARG WORKER_IMAGE
FROM ${WORKER_IMAGE}
COPY worker /usr/local/bin/millrace
