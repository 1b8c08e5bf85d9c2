%% The workloads of savina.ts. Every receive takes the first message, and one with no fields is a bare atom.
-module(savina).
-export([main/1]).

%% Prints the seconds of one run and its result, after one run to warm up.
main([Workload, Actors, Count]) ->
    %% The root and the counter get long queues, which are best kept out of their heaps.
    process_flag(message_queue_data, off_heap),
    Run = fun() -> run(list_to_atom(Workload), list_to_integer(Actors), list_to_integer(Count), self()) end,
    Run(),
    {Micros, Result} = timer:tc(Run),
    io:format("~f ~b~n", [Micros / 1.0e6, Result]),
    halt().

run(pingpong, _, Count, Root) ->
    spawn(fun() -> pinger(spawn(fun ponger/0), 0, Count, Root) end),
    gather(1, 0);
run(ring, Actors, Count, Root) ->
    [First | Rest] = Ring = [spawn(fun() -> receive {link, Next} -> member(Next, 0, Actors, Root) end end)
                             || _ <- lists:seq(1, Actors)],
    [Id ! {link, Next} || {Id, Next} <- lists:zip(Ring, Rest ++ [First])],
    First ! {token, Count},
    gather(Actors, 0);
run(counting, _, Count, Root) ->
    Counter = spawn_opt(fun() -> counter(0, Root) end, [{message_queue_data, off_heap}]),
    increment(Counter, Count),
    gather(1, 0);
run(numbering, _, Count, Root) ->
    Counter = spawn_opt(fun() -> counter(0, Root) end, [{message_queue_data, off_heap}]),
    produce(Counter, 0, Count),
    gather(1, 0);
run(big, Actors, Count, Root) ->
    Peers = [spawn(fun() -> receive {peers, All} -> ping(All, 0, Seed, Count, Root) end end)
             || Seed <- lists:seq(0, Actors - 1)],
    [Id ! {peers, list_to_tuple(Peers)} || Id <- Peers],
    Sum = gather(Actors, 0),
    [Id ! exit || Id <- Peers],
    Sum;
run(chameneos, Actors, Count, Root) ->
    Mall = spawn(fun() -> mall(Count, Actors, none) end),
    [spawn(fun() -> chameneos(Mall, Nth rem 3, 0, Root) end) || Nth <- lists:seq(0, Actors - 1)],
    gather(Actors, 0);
run(forkjoin, Actors, _, Root) ->
    fork(Actors, Root),
    gather(Actors, 0);
run(skynet, Actors, _, Root) ->
    spawn(fun() -> skynet(Root, 0, Actors) end),
    gather(1, 0).

gather(0, Sum) -> Sum;
gather(Left, Sum) -> receive {done, Value} -> gather(Left - 1, Sum + Value) end.

pinger(Ponger, Count, Count, Root) -> Ponger ! exit, Root ! {done, Count};
pinger(Ponger, Pongs, Count, Root) ->
    Ponger ! {ping, self()},
    receive pong -> pinger(Ponger, Pongs + 1, Count, Root) end.

ponger() ->
    receive
        {ping, From} -> From ! pong, ponger();
        exit -> ok
    end.

member(Next, Passed, Actors, Root) ->
    receive
        {token, Left} when Left > 0 -> Next ! {token, Left - 1}, member(Next, Passed + 1, Actors, Root);
        {token, Left} -> Root ! {done, Passed}, Left > 1 - Actors andalso (Next ! {token, Left - 1})
    end.

increment(Counter, 0) -> Counter ! retrieve;
increment(Counter, Left) -> Counter ! increment, increment(Counter, Left - 1).

produce(Counter, Count, Count) -> Counter ! retrieve;
produce(Counter, Sent, Count) -> Counter ! {numbered, Sent}, produce(Counter, Sent + 1, Count).

counter(Count, Root) ->
    receive
        increment -> counter(Count + 1, Root);
        {numbered, Count} -> counter(Count + 1, Root);
        retrieve -> Root ! {done, Count}
    end.

ping(Peers, Pongs, Seed, Count, Root) ->
    Next = (Seed * 1309 + 13849) band 65535,
    element(Next rem tuple_size(Peers) + 1, Peers) ! {ping, self()},
    gossip(Peers, Pongs, Next, Count, Root).

gossip(Peers, Pongs, Seed, Count, Root) ->
    receive
        {ping, From} -> From ! pong, gossip(Peers, Pongs, Seed, Count, Root);
        pong when Pongs + 1 =:= Count -> Root ! {done, Count}, gossip(Peers, Count, Seed, Count, Root);
        pong -> ping(Peers, Pongs + 1, Seed, Count, Root);
        exit -> ok
    end.

mall(0, 0, _) -> ok;
mall(Left, Open, Waiting) ->
    receive {meet, From, Colour} ->
        case Waiting of
            _ when Left =:= 0 -> From ! full, mall(0, Open - 1, none);
            none -> mall(Left, Open, {From, Colour});
            {Other, Its} -> Other ! {met, Colour}, From ! {met, Its}, mall(Left - 1, Open, none)
        end
    end.

chameneos(Mall, Colour, Meetings, Root) ->
    Mall ! {meet, self(), Colour},
    receive
        {met, Colour} -> chameneos(Mall, Colour, Meetings + 1, Root);
        {met, Other} -> chameneos(Mall, 3 - Colour - Other, Meetings + 1, Root);
        full -> Root ! {done, Meetings}
    end.

fork(0, _) -> ok;
fork(Left, Root) ->
    spawn(fun() -> receive {work, Angle} -> Root ! {done, ceil(math:pow(math:sin(Angle), 2))} end end) ! {work, 37},
    fork(Left - 1, Root).

skynet(Parent, First, 1) -> Parent ! {done, First};
skynet(Parent, First, Size) ->
    Self = self(),
    Part = Size div 10,
    [spawn(fun() -> skynet(Self, First + Child * Part, Part) end) || Child <- [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]],
    Parent ! {done, gather(10, 0)}.
