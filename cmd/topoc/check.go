package main

import (
	"cmp"
	"encoding/json"
	"os"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
	"github.com/topoc-dev/topoc/internal/upgrade"
)

type checkCmd struct {
	Sources sourceArgs  `embed:""`
	JSON    bool        `help:"Print the diagnostics as a JSON array on standard output."`
	Against againstArgs `embed:""`
}

func (c *checkCmd) Run() error {
	result, err := c.Sources.compile(compile.Request{DiagnoseOnly: true})
	if err != nil {
		return err
	}
	var verdict *upgrade.Verdict
	if c.Against.isGiven() && !result.diags.HasErrors() {
		if verdict, err = c.Against.check(result.topologies); err != nil {
			return err
		}
	}
	if c.JSON {
		err = printJSON(append(diagnosticsJSON(result.diags), verdictJSON(verdict)...))
	} else {
		_ = report(result.diags) // the status comes below
		printVerdict(verdict)
	}
	if err == nil && verdict != nil && verdict.Refusals != nil {
		return exitFailure
	}
	return cmp.Or(err, statusOf(result.diags))
}

type jsonMessage struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Length  int    `json:"length"`
	Message string `json:"message"`
}

type jsonDiagnostic struct {
	jsonMessage
	Severity string        `json:"severity"`
	Hint     string        `json:"hint,omitempty"`
	Related  []jsonMessage `json:"related,omitempty"`
}

func messageAt(span dsl.Span, message string) jsonMessage {
	return jsonMessage{File: span.Path, Line: span.Line, Column: span.Column, Length: span.Length, Message: message}
}

func diagnosticsJSON(diags dsl.Diagnostics) []jsonDiagnostic {
	list := make([]jsonDiagnostic, len(diags))
	for i, d := range diags {
		list[i] = jsonDiagnostic{jsonMessage: messageAt(d.Span, d.Message), Severity: "error", Hint: d.Hint}
		if d.Warning {
			list[i].Severity = "warning"
		}
		for _, related := range d.Related {
			list[i].Related = append(list[i].Related, messageAt(related.Span, related.Message))
		}
	}
	return list
}

func printJSON(list []jsonDiagnostic) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(list)
}
