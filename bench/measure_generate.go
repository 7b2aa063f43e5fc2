package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func generateTime(e *env) (table, error) {
	topoc, err := buildTopoc()
	if err != nil {
		return table{}, err
	}
	root, err := output(exec.Command("go", "env", "GOROOT"))
	if err != nil {
		return table{}, err
	}
	gofmt := filepath.Join(strings.TrimSpace(root), "bin", "gofmt")

	t := table{
		about: "`topoc generate` on streams of five fields, each with a keyed subscriber, and gofmt on the file that it writes.",
		unit:  "ms",
		slow:  true,
	}
	for _, n := range sized(e, []int{100, 1000}, []int{2, 20}) {
		source, err := e.writeSource(manyStreams(n))
		if err != nil {
			return table{}, err
		}
		generated := strings.TrimSuffix(source, ".topo") + "_topo.go"
		generating := contender{name: fmt.Sprintf("generate, %d streams", n), run: func() (float64, error) {
			if err := os.RemoveAll(generated); err != nil {
				return 0, err
			}
			took, _, err := timeCommand(topoc, "generate", source)
			if err != nil {
				return 0, err
			}
			return took, checkGenerated(generated, n)
		}}
		formatting := contender{name: fmt.Sprintf("gofmt, %d streams", n), run: func() (float64, error) {
			if _, err := exec.LookPath(gofmt); err != nil {
				return 0, skip("this Go toolchain has no gofmt")
			}
			took, unformatted, err := timeCommand(gofmt, "-l", generated)
			if unformatted != "" {
				return 0, errors.New("gofmt would change the generated file")
			}
			return took, err
		}}
		t.contenders = append(t.contenders, generating, formatting)
		t.ratios = append(t.ratios, ratio{generating.name, formatting.name, atMost(5)})
	}
	t.ratios = append(t.ratios, ratio{t.contenders[2].name, t.contenders[0].name, linear})
	return t, nil
}

func manyStreams(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "stream S%d { key string; number long; score double; data bytes; tags []string }\n", i)
		fmt.Fprintf(&b, "bolt b%d { in S%[1]d by fields(key) }\n", i)
	}
	b.WriteString("spout source {\n")
	for i := range n {
		fmt.Fprintf(&b, "\tout S%d\n", i)
	}
	return b.String() + "}\n"
}

func checkGenerated(path string, streams int) error {
	code, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if got := strings.Count(string(code), ") UnmarshalBinary("); got != streams {
		return fmt.Errorf("generated %d decoders, want %d", got, streams)
	}
	return nil
}
