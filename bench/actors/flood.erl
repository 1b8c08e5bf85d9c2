%% Flood and echo over a ternary tree of processes: the peer of flood.ts.
%% Messages are immediate terms and every receive takes the first message, so nothing is copied or skipped.
-module(flood).
-export([main/1]).

%% Prints the seconds that Rounds rounds take, once the tree is built and warm.
main([NodesText, RoundsText]) ->
    Nodes = list_to_integer(NodesText),
    Rounds = list_to_integer(RoundsText),
    Root = start(0, Nodes, self()),
    rounds(Root, Nodes, max(1, Rounds div 4)),
    {Micros, ok} = timer:tc(fun() -> rounds(Root, Nodes, Rounds) end),
    io:format("~f~n", [Micros / 1.0e6]),
    halt().

rounds(_, _, 0) -> ok;
rounds(Root, Nodes, Left) ->
    Root ! flood,
    receive Count -> Nodes = Count end,
    rounds(Root, Nodes, Left - 1).

start(Id, Nodes, Parent) ->
    spawn(fun() ->
        case [start(Child, Nodes, self()) || Child <- lists:seq(3 * Id + 1, 3 * Id + 3), Child < Nodes] of
            [] -> leaf(Parent);
            Children -> inner(Parent, Children, length(Children))
        end
    end).

leaf(Parent) ->
    receive _ -> Parent ! 1 end,
    leaf(Parent).

inner(Parent, Children, Degree) ->
    receive _ -> flood(Children) end,
    Parent ! gather(Degree, 1),
    inner(Parent, Children, Degree).

flood([]) -> ok;
flood([Child | Rest]) ->
    Child ! flood,
    flood(Rest).

gather(0, Sum) -> Sum;
gather(Left, Sum) ->
    receive Count -> gather(Left - 1, Sum + Count) end.
