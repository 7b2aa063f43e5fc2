package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// cause says in words why a call of franz-go has failed, and marks the error as
// [connect.Transient] if it may pass. The result wraps err, and is nil for nil.
func cause(err error) error {
	if err == nil {
		return nil
	}
	if words := refusal(err); words != "" {
		return fmt.Errorf("%s: %w", words, err)
	}
	if kerr.IsRetriable(err) {
		return connect.Transient(fmt.Errorf("the Kafka cluster is not ready: %w", err))
	}
	if isUnreachable(err) {
		return connect.Transient(fmt.Errorf("the Kafka broker is unreachable: %w", err))
	}
	return err
}

// causeAtStart is [cause] for a client that has had no answer yet. A broker hangs up on
// one that lacks SASL, or has TLS where the broker has none. Later on, that means a restart.
func causeAtStart(err error) error {
	if _, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err); hungUp {
		switch {
		case says(err, "is SASL missing"):
			return fmt.Errorf("the Kafka broker refused a client with no login (see kgo.SASL): %w", err)
		case says(err, "is TLS misconfigured"):
			return fmt.Errorf("%s: %w", tlsMismatch, err)
		}
	}
	return cause(err)
}

// topicCause is [cause] for the error that Kafka's metadata gives for a topic.
func topicCause(topic string, err error) error {
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return fmt.Errorf("the topic %q does not exist: %w", topic, err)
	case errors.Is(err, kerr.InvalidTopicException):
		return fmt.Errorf("%q is not a valid name for a topic: %w", topic, err)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("the Kafka user lacks a permission (ACL) on the topic %q: %w", topic, err)
	}
	return cause(err)
}

const tlsMismatch = "the client and the Kafka broker do not agree on TLS (see kgo.DialTLSConfig)"

// refusal returns the words for an error that only a change of settings cures, or "".
func refusal(err error) string {
	switch {
	case isAny(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism):
		return "the Kafka broker refused the login"
	case errors.Is(err, kerr.IllegalSaslState):
		return "the Kafka broker refused the login, and may expect none at this address"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return "the Kafka user lacks a permission (ACL) on the topic"
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		return "the Kafka user lacks a permission (ACL) on the group"
	case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
		return "the Kafka user lacks a permission (ACL) on the transactional id"
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		return "the Kafka user lacks a permission (ACL) on the cluster"
	case isTLSFailure(err):
		return tlsMismatch
	}
	return ""
}

func isTLSFailure(err error) bool {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	alerted := op != nil && op.Op == "remote error"
	return badCertificate || notTLS || alerted || says(err, "speaking to a tls endpoint")
}

// isUnreachable counts a name that does not resolve, as that of a stopped container does not.
func isUnreachable(err error) bool {
	if isAny(err, context.Canceled, kgo.ErrClientClosed) {
		return false
	}
	_, isNetwork := errors.AsType[net.Error](err) // as is the end of a deadline
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	return isNetwork || hungUp || kgo.IsRetryableBrokerErr(err) || says(err, "unable to dial") || says(err, "unknown broker")
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// says is for the errors to which franz-go gives no type of their own.
func says(err error, text string) bool { return strings.Contains(err.Error(), text) }
