// Package record maps a stream's tuples to and from named values, for those who
// write connectors: [JSON] for JSON objects, [Rows] for rows of text cells, and
// [Tree] for columns that have types. Our connectors use it, so one that does too
// reads and writes the same forms.
//
// A column goes by the name that the stream has for its field, and JSON is what
// encoding/json writes. Decoding accepts the spellings that people and programs use,
// and refuses any that could mean two things unless [Options] settle it.
// docs/file-values.md lists them.
package record
