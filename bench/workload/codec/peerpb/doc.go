// Package peerpb has the codec workload's tuple for protobuf. Only generating
// it again needs protoc.
package peerpb

//go:generate go build -o protoc-gen-go.exe google.golang.org/protobuf/cmd/protoc-gen-go
//go:generate protoc --plugin=protoc-gen-go=protoc-gen-go.exe --go_out=. --go_opt=paths=source_relative sample.proto
