# `buf generate proto` remakes sedma/*.pb.go. A build does not need it.
version: v2
managed:
  enabled: true
  override:
    - file_option: go_package
      value: bot/sedma
plugins:
  - local: [go, run, -mod=mod, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: .
    opt: module=bot
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2]
    out: .
    opt: module=bot
