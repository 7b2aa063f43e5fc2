package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// The SQLSTATE codes that more than their words depends on.
const (
	codeReadOnly    = "25006"
	codeNoPrivilege = "42501"
	codeLockTimeout = "55P03"
)

const (
	unreachable    = "the PostgreSQL server is unreachable"
	lostConnection = "the connection to the PostgreSQL server was lost"
	readOnly       = "the PostgreSQL server is read-only, as a standby is"
)

// passing has the words for errors that may pass, by SQLSTATE or by its class.
var passing = map[string]string{
	"08":            lostConnection,
	codeReadOnly:    readOnly,
	"25P03":         "the PostgreSQL server has ended a transaction that was idle",
	"25P04":         "the PostgreSQL server has ended a transaction that took too long",
	"40":            "the transaction is in conflict with another",
	"40P01":         "the transaction was in a deadlock with another",
	"53":            "the PostgreSQL server is short of disk space or memory",
	"53300":         "the PostgreSQL server has too many connections",
	codeLockTimeout: "another transaction holds a lock that is needed",
	"57014":         "the PostgreSQL server has canceled a statement",
	"57P01":         "the PostgreSQL server is shutting down, or was told to end the connection",
	"57P02":         "the PostgreSQL server has crashed",
	"57P03":         "the PostgreSQL server is starting up or shutting down",
	"57P05":         lostConnection,
}

// lasting has the words for errors that only a change of settings cures.
var lasting = map[string]string{
	"28":            "the PostgreSQL server refused the login",
	"3D000":         "the database does not exist",
	codeNoPrivilege: "the PostgreSQL user lacks a permission",
}

// cause says in words why a call of pgx has failed, and marks the error as
// [connect.Transient] if it may pass. The result wraps err, and is nil for nil.
func cause(err error) error {
	words, mayPass := explain(err)
	switch {
	case mayPass:
		return connect.Transient(fmt.Errorf("%s: %w", words, err))
	case words != "":
		return fmt.Errorf("%s: %w", words, err)
	}
	return err
}

func explain(err error) (words string, mayPass bool) {
	if code := codeOf(err); code != "" {
		if words := lookUp(passing, code); words != "" {
			return words, true
		}
		return lookUp(lasting, code), false
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return "", false
	case errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection):
		return readOnly, true
	case connecting && isNetworkFailure(err): // first, since pgx may have tried with TLS and without
		return unreachable, true
	case connecting && isTLSFailure(err):
		return "the client and the PostgreSQL server do not agree on TLS (see sslmode)", false
	case isNetworkFailure(err):
		return lostConnection, true
	}
	return "", false
}

// codeOf returns the SQLSTATE of an error from the server, and "" for any other.
func codeOf(err error) string {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code
	}
	return ""
}

func classOf(code string) string { return code[:min(2, len(code))] }

func lookUp(words map[string]string, code string) string {
	if exact, ok := words[code]; ok {
		return exact
	}
	return words[classOf(code)]
}

// isNetworkFailure counts a name that does not resolve, as that of a stopped container does not.
func isNetworkFailure(err error) bool {
	_, isNetwork := errors.AsType[net.Error](err) // as is the end of a deadline
	return isNetwork && !isTLSAlert(err) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, pgconn.ErrConnClosed)
}

func isTLSFailure(err error) bool {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return badCertificate || isTLSAlert(err) || strings.Contains(err.Error(), "server refused TLS connection") // which has no type
}

func isTLSAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}
