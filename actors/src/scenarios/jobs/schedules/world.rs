//! Plays the player, the assistant, two plugins and the game, and notes what each of them did.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use futures_util::future::join_all;

use super::*;

pub struct World {
    pub game: Peer,
    pub plugins: Vec<Peer>,
    pub facts: RefCell<Facts>,
    /// Settings that are changed at once take effect in either order, so they take turns.
    choosing: tokio::sync::Mutex<()>,
}

/// Every call's arguments hold a tag of their own, which tells an invocation's origin.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    pub asker: Asker,
    pub tool: Tool,
    pub is_step: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub disabled: HashSet<usize>,
    /// Each plugin's section for each capability.
    pub modes: HashMap<Tool, &'static str>,
    pub stopped: bool,
}

#[derive(Default)]
pub struct Facts {
    /// By tag.
    pub origins: Vec<Origin>,
    /// The player's choices as they were at any moment of this round, the present ones last.
    pub choices: Vec<Choices>,
    /// Call ids and tags that the player said yes to.
    pub approved: Vec<Value>,
    /// Asker, tool and answer.
    pub remembered: Vec<(Asker, Tool, &'static str)>,
    pub suspended: HashSet<usize>,
    pub jobs: Vec<(Asker, Value)>,
    pub invoked: Vec<Invocation>,
    pub running: Vec<Invocation>,
    pub finished_steps: Vec<Value>,
    pub spent: u64,
}

impl Facts {
    fn tagged(&mut self, origin: Origin) -> Value {
        self.origins.push(origin);
        json!({"tag": self.origins.len() - 1})
    }

    pub fn origin(&self, args: &Value) -> Origin {
        self.origins[args["tag"].as_u64().unwrap() as usize]
    }

    fn choose(&mut self, change: impl FnOnce(&mut Choices)) {
        let mut choices = self.choices.last().cloned().unwrap_or_default();
        change(&mut choices);
        self.choices.push(choices);
    }
}

fn pick<T: Clone>(index: Index, from: &[T]) -> Option<T> {
    (!from.is_empty()).then(|| index.get(from).clone())
}

async fn connect(rig: &Rig, plugin: usize) -> Peer {
    let peer = rig.hello(PLUGINS[plugin], json!({})).await.unwrap();
    for capability in 0..CAPABILITIES.len() {
        let tool = Tool { plugin, capability };
        let declared = &CAPABILITIES[capability..capability + usize::from(tool.acts())];
        peer.register(&tool.name(), declared).await.unwrap();
    }
    peer
}

impl World {
    pub async fn new(rig: &Rig) -> Self {
        let plugins = vec![connect(rig, 0).await, connect(rig, 1).await];
        let world = Self {
            game: rig.game().await,
            plugins,
            facts: RefCell::default(),
            choosing: Default::default(),
        };
        for plugin in 0..PLUGINS.len() {
            world.perform(rig, Deed::Switch { plugin, on: true }).await;
            for (capability, mode) in (0..).zip(["allow", "allow", "ask"]) {
                world.perform(rig, Deed::Set(Tool { plugin, capability }, mode)).await;
            }
        }
        world
    }

    pub async fn play(&mut self, rig: &mut Rig, round: Round) {
        let choices = &mut self.facts.get_mut().choices;
        choices.drain(..choices.len() - 1);
        match round {
            Round::Deeds(deeds) => {
                join_all(deeds.into_iter().map(|deed| self.perform(rig, deed))).await;
            }
            Round::Pass(seconds) => pass(seconds.into()).await,
            Round::Kill => {
                rig.kill_and_restart().await;
                self.reconnect(rig).await;
            }
            Round::SchedulerPanics => {
                rig.core.tree.wiring.scheduler.do_send(Panic);
                // Long enough that the panics never add up to the host giving up.
                pass(300.0).await;
            }
            Round::PluginPanics(plugin) => {
                rig.panic_actor_of(PLUGINS[plugin], &self.plugins[plugin]).await;
                pass(30.0).await;
            }
            Round::PluginReloads(plugin) => {
                self.plugins[plugin].disconnect().await;
                self.plugins[plugin] = connect(rig, plugin).await;
            }
            Round::GameRelinks => {
                self.game.disconnect().await;
                self.game = rig.game().await;
            }
        }
    }

    async fn reconnect(&mut self, rig: &Rig) {
        let facts = self.facts.get_mut();
        facts.remembered.retain(|(.., answer)| *answer == "always");
        // A read-only call records no intent, so one that a crash cuts off leaves no line.
        for cut_off in std::mem::take(&mut facts.running) {
            if !facts.origin(&cut_off.args).tool.acts() {
                facts.invoked.retain(|call| call.id != cut_off.id);
            }
        }
        self.game = rig.game().await;
        self.plugins = vec![connect(rig, 0).await, connect(rig, 1).await];
    }

    fn note<T>(&self, change: impl FnOnce(&mut Facts) -> T) -> T {
        change(&mut self.facts.borrow_mut())
    }

    /// Much of this is refused, and may be. Only what is then allowed to happen matters.
    pub async fn perform(&self, rig: &Rig, deed: Deed) -> Option<()> {
        let chooses = matches!(deed, Deed::Set(..) | Deed::Switch { .. } | Deed::Stop(_));
        let _in_turn = if chooses { Some(self.choosing.lock().await) } else { None };
        match deed {
            Deed::Call(tool) => {
                let args = self.note(|it| it.tagged(Origin { asker: None, tool, is_step: false }));
                rig.call(&tool.name(), args).await;
            }
            Deed::Start(asker, tools) => self.start(rig, asker, tools).await?,
            Deed::End { call, well } => {
                self.end(self.note(|it| pick(call, &it.running))?, well).await
            }
            Deed::Answer(index, answer) => {
                self.answer(rig, pick(index, &rig.questions().await)?, answer).await?
            }
            Deed::Set(tool, mode) => {
                self.note(|it| it.choose(|choices| _ = choices.modes.insert(tool, mode)));
                rig.set(PLUGINS[tool.plugin], CAPABILITIES[tool.capability], mode).await;
            }
            Deed::Switch { plugin, on } => {
                let shown = rig.card(PLUGINS[plugin]).await["shown"].take();
                let action = if on { "enable" } else { "keep_disabled" };
                self.note(|it| {
                    it.choose(|it| {
                        _ = if on {
                            it.disabled.remove(&plugin)
                        } else {
                            it.disabled.insert(plugin)
                        }
                    });
                });
                rig.act(json!({"action": action, "plugin": PLUGINS[plugin], "shown": shown})).await;
            }
            Deed::PlayerControls(index, control) => {
                let mut jobs = rig.core.overview().await.unwrap().jobs;
                jobs.retain(|job| !job.state.is_finished());
                let job = Job { id: json!(pick(index, &jobs)?.id) };
                job.try_by_player(rig, control).await.ok()?;
            }
            Deed::PluginControls(plugin, index, method) => {
                let (owner, id) = self.note(|it| pick(index, &it.jobs))?;
                let answer = self.plugins[plugin].ask(method, json!({"id": id})).await;
                let denies_it = answer.is_err_and(|refusal| refusal.contains("no job"));
                assert_eq!(denies_it, owner != Some(plugin), "a plugin reaches just its own jobs");
            }
            Deed::Lift(plugin) => {
                self.note(|it| it.suspended.remove(&plugin));
                let lift = json!({"action": "lift_suspension", "plugin": PLUGINS[plugin], "resumeJobs": true});
                rig.try_act(lift).await.ok()?;
            }
            Deed::Stop(on) => {
                self.note(|it| it.choose(|choices| choices.stopped = on));
                rig.act(json!({"action": if on { "stop_all" } else { "release" }})).await;
            }
            Deed::SpendGil => {
                self.note(|it| it.spent += 1);
                self.game.state(json!({"gil": 100_000 - self.note(|it| it.spent)})).await;
            }
            Deed::LogIn(name) => {
                self.game.state(json!({"loggedIn": true, "character": name})).await
            }
        }
        Some(())
    }

    async fn start(&self, rig: &Rig, asker: Asker, tools: Vec<(Tool, Shape)>) -> Option<()> {
        let call = |tool: Tool| {
            let args = self.note(|it| it.tagged(Origin { asker, tool, is_step: true }));
            json!({"tool": tool.name(), "args": args})
        };
        let in_rounds = |tool: Tool| {
            let mut step = call(tool);
            step["args"]["round"] = json!("{{index}}");
            step
        };
        let step = |(tool, shape)| match shape {
            Shape::Plain => call(tool),
            Shape::Loop => {
                with(in_rounds(tool), json!({"repeat": {"times": 3}, "retry": {"times": 1}}))
            }
            Shape::Branches => json!({"repeat": {"while": "index < 2"}, "steps": [
                {"if": "index == 0", "steps": [in_rounds(tool)], "else": [in_rounds(tool)]},
            ]}),
        };
        let start =
            json!({"name": "Random", "steps": tools.into_iter().map(step).collect::<Value>()});
        let answer = match asker {
            Some(plugin) => self.plugins[plugin].ask("StartJob", start).await.ok()?,
            None => rig.call("start_job", start).await.reply().await.structured,
        };
        let id = answer.get("job")?["id"].clone();
        self.note(|it| it.jobs.push((asker, id)));
        Some(())
    }

    pub async fn end(&self, call: Invocation, well: bool) {
        let origin = self.note(|it| {
            it.running.retain(|other| other.id != call.id);
            it.origin(&call.args)
        });
        let method = if well { "CompleteCall" } else { "FailCall" };
        let params = json!({"callId": call.id, "result": 1, "message": "No."});
        let heard = self.plugins[origin.tool.plugin].ask(method, params).await.is_ok();
        // One that was told to stop may have ended early, and the player can retry it.
        let was_stopped = self.plugins[origin.tool.plugin].was_told_to_cancel(&call);
        if heard && well && origin.is_step && !was_stopped {
            self.note(|it| it.finished_steps.push(call.args));
        }
    }

    async fn answer(&self, rig: &Rig, question: Value, answer: &'static str) -> Option<()> {
        rig.try_act(json!({"action": "answer", "question": question["id"], "answer": answer}))
            .await
            .ok()?;
        self.note(|facts| {
            let Origin { asker, tool, .. } = facts.origin(&question["args"]);
            let later = question["job"]["laterSteps"].as_array().into_iter().flatten();
            match answer {
                "decline" => return,
                "job" => facts
                    .approved
                    .extend(later.chain([&question]).map(|it| it["args"]["tag"].clone())),
                "session" | "always" => facts.remembered.push((asker, tool, answer)),
                _ => {}
            }
            facts.approved.push(question["callId"].clone());
        });
        Some(())
    }
}
