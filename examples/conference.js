// A moderated floor: speakers queue for the microphone, the holder steers the camera, and the chair keeps order.
//   node examples/conference.js
import { once } from "node:events";
import { joinSession, openSession } from "coppice";

const chair = await openSession({ label: "chair" });
const labels = ["camera", "guest", "keynote", "heckler", "viewer"];
const members = await Promise.all(labels.map((label) => joinSession(chair.invite(), { label })));
const [camera, guest, keynote, heckler, viewer] = members;

chair.floors.setRole({ moderator: true });
keynote.floors.setRole({ priority: 10 });
guest.floors.setRole({ turnMs: 200 });
viewer.floors.setRole({ listener: true });

const report = (member) => (error) => console.log(`${member.label}: ${error.message}`);
const queueOf = (length) =>
  new Promise((resolve) => {
    const stop = chair.floors.watch("microphone", ({ pending }) => {
      if (pending.length !== length) return;
      stop();
      resolve(pending);
    });
  });

await viewer.floors.request("microphone", () => {}).catch(report(viewer));

const turns = await chair.floors.request("microphone", async () => {
  console.log("chair opens the meeting");
  const speeches = [
    guest.floors
      .request("microphone", async ({ signal }) => {
        console.log("guest speaks, and does not stop");
        if (!signal.aborted) await once(signal, "abort");
      })
      .catch(report(guest)),
    keynote.floors.request("microphone", async ({ command }) => {
      console.log("keynote speaks");
      command({ member: camera.id }, { zoom: 2 });
      const { from, value } = await new Promise((resolve) => camera.floors.once("command", resolve));
      console.log(`camera zooms to ${value.zoom} for ${from.label}`);
    }),
  ];
  const heckle = heckler.floors.request("microphone", () => console.log("heckler speaks")).catch(report(heckler));
  console.log(`${(await queueOf(3)).length} are waiting`);
  chair.floors.deny("microphone", heckler.id);
  await heckle;
  return speeches;
});

await Promise.all(turns);
await Promise.all([chair, ...members].map((member) => member.close()));
