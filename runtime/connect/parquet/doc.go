// Package parquet writes and reads Parquet files, through parquet-go.
//
// [NewSink] writes a stream to files in folders, which appear whole and, with checkpoints,
// hold each tuple exactly once. [Read] emits the rows of files and folders, and resumes
// at the row where a checkpoint left off. Columns go by the names of the stream's
// fields, and lists, maps and structs are Parquet's own. docs/parquet.md lists the types.
package parquet
