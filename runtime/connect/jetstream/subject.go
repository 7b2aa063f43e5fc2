package jetstream

import (
	"fmt"
	"strings"
	"unicode"
)

// maxSubjectSize keeps a publish under the server's 4 KiB limit on a protocol
// line, which it enforces by closing the connection.
const maxSubjectSize = 3 << 10

func checkSubject(subject string, wildcards bool) error {
	tokens := strings.Split(subject, ".")
	for i, token := range tokens {
		switch {
		case token == "":
			return fmt.Errorf("the subject %q has an empty token", subject)
		case strings.ContainsFunc(token, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
			return fmt.Errorf("the subject %q has white space or a control character", subject)
		case !wildcards && (token == "*" || token == ">"):
			return fmt.Errorf("the subject %q has a wildcard", subject)
		case token == ">" && i < len(tokens)-1:
			return fmt.Errorf("the subject %q goes on after >", subject)
		}
	}
	return nil
}

func matches(filter, subject string) bool {
	for filter != ">" {
		want, filterRest, filterGoesOn := strings.Cut(filter, ".")
		got, subjectRest, subjectGoesOn := strings.Cut(subject, ".")
		if (want != "*" && want != got) || filterGoesOn != subjectGoesOn {
			return false
		}
		if !filterGoesOn {
			break
		}
		filter, subject = filterRest, subjectRest
	}
	return true
}

// escape makes text safe as a token or a header. No two texts give one result.
func escape(text string) string {
	if text == "" {
		return "%"
	}
	var out strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte("%.*>", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
