package deltafile

import "time"

// Seq is both a file's key and its time of creation, so that the catalog's
// primary key serves paging and time filters with no further index. It holds
// Unix microseconds above ten bits that tell apart the files of one microsecond.
// The store's clock gives out even Seqs; imported files take odd ones.
type Seq int64

const seqSpareBits = 10

// SeqTick is the distance between the Seqs of two successive microseconds.
const SeqTick Seq = 1 << seqSpareBits

// SeqAt returns the lowest Seq of the microsecond that holds t. Times that a
// Seq cannot hold, before 1685 or after 2255, give its lowest or highest.
func SeqAt(t time.Time) Seq {
	const limit = (1<<(63-seqSpareBits))/1_000_000 - 1
	if seconds := t.Unix(); seconds < -limit || seconds >= limit {
		t = time.Unix(min(max(seconds, -limit), limit), 0)
	}
	return Seq(t.UnixMicro() << seqSpareBits)
}

// Time returns the microsecond that s stands for.
func (s Seq) Time() time.Time { return time.UnixMicro(int64(s) >> seqSpareBits).UTC() }
