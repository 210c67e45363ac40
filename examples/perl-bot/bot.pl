use strict;
use JSON::PP;
$| = 1;           # Flush each answer.
select STDERR;    # A plain print now goes to the log.

while (my $line = <STDIN>) {
    my $turn = decode_json($line);
    my $rank = substr($turn->{trick}{cards}[0] // '-', 0, 1);
    my ($taker) = grep { /^$rank/ } @{ $turn->{playable} };
    print STDOUT $taker // ($turn->{may_stop} ? 'stop' : $turn->{playable}[0]), "\n";
}
