use strict;
use JSON::PP;
$| = 1;    # Flush each answer.

while (my $line = <STDIN>) {
    my $turn = decode_json($line);
    my $rank = substr($turn->{trick}{cards}[0] // '-', 0, 1);
    my ($taker) = grep { /^$rank/ } @{ $turn->{playable} };
    print $taker // ($turn->{may_stop} ? 'stop' : $turn->{playable}[0]), "\n";
}
