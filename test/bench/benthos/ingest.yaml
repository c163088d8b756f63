http: {enabled: false}
logger: {level: ERROR}
metrics: {none: {}}
input:
  http_server: {address: "127.0.0.1:${PORT}", path: /events}
output:
  file: {path: "${OUT}/events.json", codec: append}
